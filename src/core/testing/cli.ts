import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { resolve } from 'node:path'
import { text } from 'node:stream/consumers'
import type { Sandbox } from './sandbox'

interface Caller {
  /** Added to the sandbox's variables. */
  env?: Record<string, string>
  /** Shell commands that run first in the calling process, such as `umask 077`. */
  prelude?: string
}

export function spawnCli({ env, home }: Sandbox, args: string[], caller: Caller = {}) {
  const argv = [
    '-c',
    `${caller.prelude ?? ':'}; exec "$@"`,
    'sh',
    process.execPath,
    resolve('bin/tundra.js'),
    ...args,
  ]
  return spawn('/bin/sh', argv, { env: { ...env, ...caller.env }, cwd: home, detached: true })
}

export async function runCli(sandbox: Sandbox, args: string[], caller?: Caller) {
  const child = spawnCli(sandbox, args, caller)
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'exit'),
  ])
  return { code: code as number, stdout, stderr }
}

/** Gives the command's JSON, or throws what it printed. */
export async function cliJson(sandbox: Sandbox, [command, ...args]: string[], caller?: Caller) {
  const { code, stdout, stderr } = await runCli(sandbox, [command!, '--json', ...args], caller)
  if (code !== 0) throw new Error(stderr)
  return JSON.parse(stdout)
}
