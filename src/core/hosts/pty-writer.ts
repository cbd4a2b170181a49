import { writeSync } from 'node:fs'
import type { Socket } from 'node:net'
import type { IPty } from 'node-pty'

const RETRY_MS = 1

/**
 * Writes to a pty in order, and drops what is left when it closes. node-pty's own `write` goes on with its queue after
 * that, on a descriptor that may by then belong to a file or to the next pty.
 */
export function ptyWriter(pty: IPty): (text: string) => void {
  const { fd, _socket: reader } = pty as unknown as { fd: number; _socket: Socket }
  const queue: Buffer[] = []

  function flush(): void {
    try {
      while (queue[0] && !reader.destroyed) {
        queue[0] = queue[0].subarray(writeSync(fd, queue[0]))
        if (queue[0].length === 0) queue.shift()
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return void setTimeout(flush, RETRY_MS)
      // Any other error means that the program has let go of its terminal, which its exit reports.
    }
    queue.length = 0
  }

  return (text) => {
    if (queue.push(Buffer.from(text)) === 1) flush()
  }
}
