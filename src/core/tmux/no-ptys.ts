/** Linux answers a request for one pty too many with ENOSPC, and macOS with ENXIO. node-pty gives no reason. */
const NO_PTY = /fork failed: (No space left on device|Device not configured)|^forkpty\(3\) failed/

/** Rethrows the error, reworded if it would send the user to look at their disk. */
export function explainNoPtys(error: Error): never {
  if (!NO_PTY.test(error.message)) throw error
  const remedy = 'Close some terminals, or raise the limit (kernel.pty.max, or kern.tty.ptmx_max on macOS)'
  throw new Error(`The system has no pseudo-terminals left. ${remedy}.`, { cause: error })
}
