import { closeSync, constants, openSync, readvSync } from 'node:fs'

/**
 * Linux admits one reader at a time to a terminal, so an empty non-blocking read fails with EAGAIN
 * exactly when another process is blocked reading. It consumes no input.
 */
export function isTtyBeingRead(tty: string): boolean | null {
  if (process.platform !== 'linux') return null
  let fd: number | undefined
  try {
    fd = openSync(tty, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY)
    // readSync returns early for an empty buffer; readvSync makes the system call.
    readvSync(fd, [Buffer.alloc(0)])
    return false
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EAGAIN' ? true : null
  } finally {
    if (fd !== undefined) closeSync(fd)
  }
}
