import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { accessSync, constants } from 'node:fs'
import { getPriority } from 'node:os'
import pTimeout from 'p-timeout'
import { outsideSessions } from './containment'
import { type Environment, type Pty, type RunOptions, type RunResult } from './host'
import { ptyWriter } from './pty-writer'
import { cannotEnter, END_GRACE_SECONDS, Run } from './running'

/** This runs in bash, because other shells cannot name a descriptor above 9. `-p` keeps it from reading any file of the user's. */
const CLOSE_THEN_RUN =
  'for fd in /dev/fd/*; do fd=${fd##*/}; if ((fd > 2)); then eval "exec $fd>&-"; fi; done; exec "$@"'

/**
 * For a program that runs for long. Chromium's descriptors are inheritable, and one that holds the far end of
 * a helper's channel keeps Chromium from seeing the helper exit, which leaves the window blank for good.
 */
function withoutDescriptors(argv: string[]): string[] {
  return ['bash', '-p', '-c', CLOSE_THEN_RUN, 'tundra', ...argv]
}

const DEFAULT_TIMEOUT_MS = 20_000

/** Hard limits, and for an ordinary user a lowered priority, cannot be undone. */
const LIFT_LIMITS = 'for flag in d f n t u v; do ulimit -S -$flag hard; done 2>/dev/null; exec "$@"'

/**
 * A daemon serves every terminal, so it keeps neither the limits, the priority nor the cgroup of whoever happened to start it.
 * Chromium, for one, raises its own priority where it may.
 */
export function asDaemon(argv: string[]): string[] {
  const priority = getPriority()
  const reset = priority === 0 ? [] : ['nice', '-n', String(-priority)]
  const lifted = ['bash', '-p', '-c', LIFT_LIMITS, 'tundra', ...argv]
  return [...reset, ...withoutDescriptors(outsideSessions('daemon', lifted))]
}

/** `spawn` reports a missing folder as it does a missing program, so the folder is checked first. */
function requireFolder(cwd: string): void {
  try {
    accessSync(`${cwd}/.`, constants.X_OK)
  } catch (cause) {
    throw Object.assign(cannotEnter(cwd), { cause })
  }
}

/** Whether a signal failed because no process is left that we may signal. */
export const isGoneOrForeign = (error: unknown): boolean =>
  ['ESRCH', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '')

async function endGroup(leader: number, closed: Promise<unknown>): Promise<void> {
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    try {
      process.kill(-leader, signal)
    } catch (error) {
      if (isGoneOrForeign(error)) return
      throw error
    }
    await pTimeout(closed, { milliseconds: END_GRACE_SECONDS * 1000, message: false })
  }
}

export async function runLocally(argv: string[], options: RunOptions): Promise<RunResult> {
  const run = new Run(argv, options)
  const { env, input, cwd } = options
  if (cwd) requireFolder(cwd)
  const [program = '', ...args] = options.startsDaemon ? asDaemon(argv) : argv
  // In a group of its own, it can be ended with its children. Other programs stay in ours, where Ctrl-C reaches them.
  const hasOwnGroup = options.signal !== undefined
  const child = spawn(program, args, { env, cwd: cwd ?? '/', detached: hasOwnGroup })
  try {
    await once(child, 'spawn')
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error
    run.addOutput(Buffer.from(`${program}: not found`), 'stderr')
    return run.result(127)
  }

  child.stdout.on('data', (bytes: Buffer) => run.addOutput(bytes, 'stdout'))
  child.stderr.on('data', (bytes: Buffer) => run.addOutput(bytes, 'stderr'))
  // A program may exit without reading its input; its exit code tells the rest.
  child.stdin.on('error', () => {}).end(input)
  const closed = once(child, 'close')
  try {
    await run.waitFor(closed, DEFAULT_TIMEOUT_MS)
    return run.result(child.exitCode ?? 128)
  } catch (error) {
    if (hasOwnGroup) await endGroup(child.pid!, closed)
    else child.kill('SIGKILL')
    for (const stream of child.stdio) stream?.destroy()
    throw error
  }
}

/** The pseudo-terminals that one installation has open on this machine. */
export class LocalPtys {
  private readonly running = new Set<Pty>()

  async open(argv: string[], env: Environment): Promise<Pty> {
    // Loaded on demand: the CLI never opens a pty.
    const { spawn } = await import('node-pty')
    const [program = '', ...args] = withoutDescriptors(argv)
    const child = spawn(program, args, { name: 'xterm-256color', env, cwd: '/', encoding: null })
    const pty: Pty = {
      write: ptyWriter(child),
      // With `encoding: null` the data is a Buffer, whatever the typings say.
      onData: (listener) => void child.onData((data) => listener(data as unknown as Buffer)),
      onExit: (listener) => void child.onExit(listener),
      close: () => child.kill('SIGKILL'),
    }
    this.running.add(pty)
    pty.onExit(() => this.running.delete(pty))
    return pty
  }

  /** Resolves once the program on each has exited. More can be opened afterwards. */
  async closeAll(): Promise<void> {
    const exits = [...this.running].map((pty) => new Promise<void>((exited) => pty.onExit(exited)))
    for (const pty of this.running) pty.close()
    await Promise.all(exits)
  }
}
