import { execFileSync, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { ScriptFailure } from './script.mjs'

/** @typedef {import('node:child_process').ChildProcess} ChildProcess */

const screen = '1440x900x24'
const startTimeoutMs = 60_000

/**
 * Runs `task` with an Xvfb of its own. Openbox runs on it, because focus and minimise events differ
 * without a window manager.
 * @template T
 * @param {(env: NodeJS.ProcessEnv) => Promise<T>} task is given the environment for its commands
 */
export async function withVirtualDisplay(task) {
  const folder = mkdtempSync(join(tmpdir(), 'tundra-display-'))
  const authority = join(folder, 'Xauthority')
  const cookie = randomBytes(16).toString('hex')
  /** @type {ChildProcess[]} */
  const servers = []

  /**
   * @param {string} command
   * @param {string[]} args
   * @param {NodeJS.ProcessEnv} env
   */
  function start(command, args, env) {
    const server = spawn(command, args, { env, stdio: ['ignore', 'pipe', 'pipe'] })
    servers.unshift(server)
    return firstLine(server)
  }

  /** @param {string} display */
  function authorize(display) {
    execFileSync('xauth', ['-q', '-f', authority, 'source', '-'], { input: `add ${display} . ${cookie}\n` })
  }

  try {
    writeFileSync(authority, '', { mode: 0o600 })
    // Xvfb needs the cookie before it has picked its number, and ignores the number it is filed under.
    authorize(':0')
    const options = ['-screen', '0', screen, '-nolisten', 'tcp', '-noreset', '-auth', authority]
    const display = `:${await start('Xvfb', ['-displayfd', '1', ...options], process.env)}`
    authorize(display)

    /** @type {NodeJS.ProcessEnv} */
    const env = { ...process.env, DISPLAY: display, XAUTHORITY: authority, XDG_SESSION_TYPE: 'x11' }
    delete env.WAYLAND_DISPLAY
    const withoutUserConfig = { ...env, XDG_CONFIG_HOME: folder, XDG_CACHE_HOME: folder }
    await start('openbox', ['--sm-disable', '--startup', 'echo ready'], withoutUserConfig)
    return await task(env)
  } finally {
    for (const server of servers) await stop(server)
    rmSync(folder, { recursive: true, force: true })
  }
}

/**
 * @param {ChildProcess} server
 * @returns {Promise<string>}
 */
function firstLine(server) {
  return new Promise((resolve, reject) => {
    let output = ''
    let errors = ''
    /** @param {string} reason */
    const fail = (reason) => reject(new ScriptFailure(`${server.spawnfile} did not start: ${reason}`))
    server.stderr?.on('data', (chunk) => (errors += chunk))
    server.stdout?.on('data', (chunk) => {
      output += chunk
      if (output.includes('\n')) resolve(output.trim())
    })
    server.on('error', (error) => fail(error.message))
    server.on('close', () => fail(errors.trim()))
    setTimeout(() => fail('timed out'), startTimeoutMs).unref()
  })
}

/** @param {ChildProcess} server */
async function stop(server) {
  if (server.kill()) await once(server, 'exit')
}
