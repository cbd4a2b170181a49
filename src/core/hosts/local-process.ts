import { spawn, type StdioOptions } from 'node:child_process'
import { closeSync, openSync, readdirSync } from 'node:fs'
import type { RunOptions, RunResult } from './host'

const DEFAULT_TIMEOUT_MS = 20_000

/** Chromium's descriptors are inheritable, and a daemon would hold them open after the app has gone. */
function coverDescriptors(withFd: number): number[] {
  const highest = Math.max(...readdirSync('/dev/fd').map(Number))
  return Array.from({ length: highest - 2 }, () => withFd)
}

export function runLocally([program = '', ...args]: string[], options: RunOptions): Promise<RunResult> {
  const { env, input, timeoutMs = DEFAULT_TIMEOUT_MS } = options
  const nothing = options.startsDaemon ? openSync('/dev/null', 'r') : null
  const stdio: StdioOptions = ['pipe', 'pipe', 'pipe', ...(nothing === null ? [] : coverDescriptors(nothing))]
  const child = spawn(program, args, { env, stdio, cwd: '/' })
  if (nothing !== null) closeSync(nothing)

  return new Promise((resolve, reject) => {
    const stdout: Buffer[] = []
    const stderr: Buffer[] = []
    const timer = setTimeout(() => {
      child.kill('SIGKILL')
      for (const stream of child.stdio) stream?.destroy()
      reject(new Error(`${program} did not answer within ${timeoutMs / 1000} s`))
    }, timeoutMs)
    child.stdout?.on('data', (bytes: Buffer) => stdout.push(bytes))
    child.stderr?.on('data', (bytes: Buffer) => stderr.push(bytes))
    // A program may exit without reading its input; its exit code tells the rest.
    child.stdin?.on('error', () => {}).end(input)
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
