import { spawn } from 'node:child_process'
import { getPriority } from 'node:os'
import { withoutDescriptors } from './descriptors'
import type { RunOptions, RunResult } from './host'

const DEFAULT_TIMEOUT_MS = 20_000

/** Hard limits, and for an ordinary user a lowered priority, cannot be undone. */
const LIFT_LIMITS = 'for flag in d f n t u v; do ulimit -S -$flag hard; done 2>/dev/null; exec "$@"'

/**
 * A daemon serves every terminal, so it keeps neither the limits nor the priority of whoever happened to start it.
 * Chromium, for one, raises its own priority where it may.
 */
export function asDaemon(argv: string[]): string[] {
  const priority = getPriority()
  const reset = priority === 0 ? [] : ['nice', '-n', String(-priority)]
  return [...reset, ...withoutDescriptors(['bash', '-p', '-c', LIFT_LIMITS, 'tundra', ...argv])]
}

export function runLocally(argv: string[], options: RunOptions): Promise<RunResult> {
  const { env, input, timeoutMs = DEFAULT_TIMEOUT_MS } = options
  const [program = '', ...args] = options.startsDaemon ? asDaemon(argv) : argv
  const child = spawn(program, args, { env, cwd: '/' })

  return new Promise((resolve, reject) => {
    const stdout: Buffer[] = []
    const stderr: Buffer[] = []
    const timer = setTimeout(() => {
      child.kill('SIGKILL')
      for (const stream of child.stdio) stream?.destroy()
      reject(new Error(`${argv[0]} did not answer within ${timeoutMs / 1000} s`))
    }, timeoutMs)
    child.stdout.on('data', (bytes: Buffer) => stdout.push(bytes))
    child.stderr.on('data', (bytes: Buffer) => stderr.push(bytes))
    // A program may exit without reading its input; its exit code tells the rest.
    child.stdin.on('error', () => {}).end(input)
    child.on('error', (error: NodeJS.ErrnoException) => {
      clearTimeout(timer)
      if (error.code === 'ENOENT')
        resolve({ code: 127, stdout: Buffer.alloc(0), stderr: `${program}: not found` })
      else reject(error)
    })
    child.on('close', (code) => {
      clearTimeout(timer)
      resolve({ code: code ?? 128, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString() })
    })
  })
}
