// What `Host.run` does alike on every host: collecting a program's output, and deciding when to give it up.
import pTimeout from 'p-timeout'
import type { OutputStream, RunOptions, RunResult } from './host'

/** How long a program that was asked to end has for cleaning up, as git does with its lock files. */
export const END_GRACE_SECONDS = 1

export const cannotEnter = (cwd: string): Error => new Error(`The folder ${cwd} cannot be entered`)

/** One call of `Host.run`. Making it throws if the program should not be started at all. */
export class Run {
  private readonly kept: Record<OutputStream, Buffer[]> = { stdout: [], stderr: [] }
  private readonly givenUp = new AbortController()

  constructor(
    readonly argv: string[],
    readonly options: RunOptions,
  ) {
    options.signal?.throwIfAborted()
    if (options.cwd !== undefined && !options.cwd.startsWith('/'))
      throw new Error(`The folder ${options.cwd} must be given by its full path`)
  }

  /** A listener that throws gives the program up, and the call rejects with its error. */
  addOutput(bytes: Buffer, stream: OutputStream): void {
    if (this.givenUp.signal.aborted || bytes.length === 0) return
    try {
      if (this.options.onOutput) this.options.onOutput(bytes, stream)
      else this.kept[stream].push(bytes)
    } catch (error) {
      this.givenUp.abort(error)
    }
  }

  /** Waits for `finished`, and rejects as soon as the program is to be ended instead. No output is passed on after that. */
  async waitFor<T>(finished: Promise<T>, defaultTimeoutMs: number): Promise<T> {
    const { signal, timeoutMs = signal ? Infinity : defaultTimeoutMs } = this.options
    try {
      return await pTimeout(finished, {
        milliseconds: timeoutMs,
        message: `${this.argv[0]} did not answer within ${timeoutMs / 1000} s`,
        signal: signal ? AbortSignal.any([signal, this.givenUp.signal]) : this.givenUp.signal,
      })
    } catch (error) {
      this.givenUp.abort(error)
      throw error
    }
  }

  result(code: number): RunResult {
    return {
      code,
      stdout: Buffer.concat(this.kept.stdout),
      stderr: Buffer.concat(this.kept.stderr).toString(),
    }
  }
}
