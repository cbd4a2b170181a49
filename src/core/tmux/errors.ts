import type { Log } from '../diagnostics/log'
import { HostUnreachableError } from '../hosts/host'

/** A server has no target only while it has no session, not even the hub: as it starts, and as it ends. */
export const NO_SERVER =
  /^no server running|^no current target|^error connecting to .*(No such file|Connection refused)/

export class NoServerError extends Error {}

/** The server runs a version of tmux that no tmux on its host can talk to. */
export class NoClientError extends Error {}

export class ControlLostError extends Error {
  override message = 'The connection to tmux was lost'
}

/** Whether a call failed only because its host, or the tmux there, cannot be reached at the moment. */
export const isHostAway = (error: unknown): boolean =>
  error instanceof HostUnreachableError || error instanceof ControlLostError || error instanceof NoClientError

/** Gives `null` where the server is not running, or cannot be asked. */
export const unlessAway = <T>(work: Promise<T>): Promise<T | null> =>
  work.catch((error: unknown) => {
    if (error instanceof NoServerError || error instanceof NoClientError) return null
    throw error
  })

/** Linux answers a request for one pty too many with ENOSPC, and macOS with ENXIO. On Linux, node-pty gives no reason. */
const NO_PTY =
  /(fork|posix_openpt|open slave pty) failed: (No space left on device|Device not configured)|^forkpty\(3\) failed/

/** Rethrows the error, reworded if it would send the user to look at their disk. */
export function explainNoPtys(error: Error): never {
  if (!NO_PTY.test(error.message)) throw error
  const remedy = 'Close some terminals, or raise the limit (kernel.pty.max, or kern.tty.ptmx_max on macOS)'
  throw new Error(`The system has no pseudo-terminals left. ${remedy}.`, { cause: error })
}

/** A `catch` handler for a failure that the caller can do without. A lost connection is reported where it is noticed. */
export const logUnlessAway =
  (log: Log, what: string) =>
  (error: unknown): null => {
    if (!isHostAway(error)) log.warn(what, error)
    return null
  }
