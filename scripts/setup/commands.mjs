import { spawn, spawnSync } from 'node:child_process'
import { accessSync, constants } from 'node:fs'
import { constants as os } from 'node:os'
import { basename, delimiter, join } from 'node:path'
import { projectRoot } from './project.mjs'
import { ScriptFailure } from './script.mjs'

/** @type {NodeJS.Signals[]} */
export const stopSignals = ['SIGINT', 'SIGTERM', 'SIGHUP']

/**
 * Runs a command on this terminal, by default in the project's root. A signal that would end this
 * process goes to the command instead, so that the caller still gets to clean up. With `detached`, it
 * goes to the command's whole process group.
 * @param {string} command
 * @param {string[]} args
 * @param {import('node:child_process').SpawnOptions} [options]
 * @returns {Promise<number>} the exit code, as a shell reports it
 */
export async function run(command, args, options = {}) {
  const child = spawn(command, args, { cwd: projectRoot, stdio: 'inherit', ...options })
  /** @param {NodeJS.Signals} signal */
  const forward = (signal) =>
    options.detached && child.pid ? process.kill(-child.pid, signal) : child.kill(signal)
  for (const signal of stopSignals) process.on(signal, forward)
  try {
    return await new Promise((resolve, reject) => {
      child.on('error', (error) => reject(new ScriptFailure(`cannot run ${command}: ${error.message}`, 127)))
      child.on('exit', (code, signal) => resolve(signal ? 128 + os.signals[signal] : (code ?? 1)))
    })
  } finally {
    for (const signal of stopSignals) process.off(signal, forward)
  }
}

/**
 * @param {string} command
 * @param {string[]} args
 * @param {import('node:child_process').SpawnOptions} [options]
 */
export async function runOrFail(command, args, options) {
  const code = await run(command, args, options)
  if (code !== 0) throw new ScriptFailure(`\`${[basename(command), ...args].join(' ')}\` failed`, code)
}

/**
 * @param {string} command
 * @param {string[]} args
 * @returns {string} what it printed, whatever its exit code; nothing when it could not start
 */
export function outputOf(command, args) {
  return spawnSync(command, args, { encoding: 'utf8' }).stdout ?? ''
}

/** @param {string} program */
export function findOnPath(program) {
  const candidates = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, program))
  return candidates.find((path) => {
    try {
      accessSync(path, constants.X_OK)
      return true
    } catch {
      return false
    }
  })
}

/** @param {string} program */
export function isOnPath(program) {
  return findOnPath(program) !== undefined
}
