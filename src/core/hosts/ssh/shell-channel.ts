import type { ChildProcessWithoutNullStreams } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import type { Socket } from 'node:net'

const KEPT_STDERR = 8192

interface Request {
  timeoutMs: number
  resolve(fields: Buffer[]): void
  reject(error: Error): void
}

export function splitBuffer(bytes: Buffer, separator: Buffer | string): Buffer[] {
  const parts: Buffer[] = []
  let start = 0
  for (let end = bytes.indexOf(separator); end !== -1; end = bytes.indexOf(separator, start)) {
    parts.push(bytes.subarray(start, end))
    start = end + Buffer.byteLength(separator)
  }
  return [...parts, bytes.subarray(start)]
}

export interface ChannelOwner {
  explain(code: number | null, stderr: string): Error
  closed(reason: Error): void
}

/**
 * One long-lived `sh` that runs scripts in the order they were sent, each in one round trip.
 * A script divides its output into fields by calling `field`.
 */
export class ShellChannel {
  private readonly fieldMark = randomUUID()
  private readonly endMark = randomUUID()
  private readonly requests: Request[] = []
  private received: Buffer[] = []
  private tail: Buffer = Buffer.alloc(0)
  private stderr = ''
  private timer: NodeJS.Timeout | undefined
  private failure: Error | null = null

  constructor(
    private readonly child: ChildProcessWithoutNullStreams,
    private readonly owner: ChannelOwner,
  ) {
    child.stdout.on('data', (bytes: Buffer) => this.receive(bytes))
    child.stderr.on(
      'data',
      (bytes: Buffer) => (this.stderr = (this.stderr + bytes.toString()).slice(-KEPT_STDERR)),
    )
    child.on('error', (error) => this.close(owner.explain(null, error.message)))
    child.on('close', (code) => this.close(owner.explain(code, this.stderr)))
    // A write fails only once ssh has gone, and 'close' then says why.
    child.stdin.on('error', () => {}).write(`field() { printf %s ${this.fieldMark}; }\n`)
    // Only a request's timer keeps the process alive, so a command ends when its work does.
    for (const handle of [child, child.stdin as Socket, child.stdout as Socket, child.stderr as Socket])
      handle.unref()
  }

  /** The channel is closed if it stays silent for `timeoutMs` while this script has its turn. */
  run(script: string, timeoutMs: number): Promise<Buffer[]> {
    if (this.failure) return Promise.reject(this.failure)
    return new Promise((resolve, reject) => {
      if (this.requests.push({ timeoutMs, resolve, reject }) === 1) this.awaitAnswer()
      // In braces, a script that a dying link cuts short does not run at all.
      this.child.stdin.write(`{ field\n${script}\n} </dev/null 2>/dev/null; printf %s ${this.endMark}\n`)
    })
  }

  close(reason: Error): void {
    if (this.failure) return
    this.failure = reason
    clearTimeout(this.timer)
    this.child.kill()
    for (const stream of this.child.stdio) stream?.destroy()
    this.owner.closed(reason)
    for (const request of this.requests.splice(0)) request.reject(reason)
  }

  private awaitAnswer(): void {
    clearTimeout(this.timer)
    const [request] = this.requests
    if (request) this.timer = setTimeout(() => this.close(this.owner.explain(null, '')), request.timeoutMs)
  }

  private receive(bytes: Buffer): void {
    this.received.push(bytes)
    const recent = Buffer.concat([this.tail, bytes])
    if (recent.includes(this.endMark)) {
      const replies = splitBuffer(Buffer.concat(this.received), this.endMark)
      this.received = replies.splice(-1)
      // What precedes the first field is a banner, or the chatter of an rc file.
      for (const reply of replies) this.requests.shift()?.resolve(splitBuffer(reply, this.fieldMark).slice(1))
    }
    this.tail = recent.subarray(1 - this.endMark.length)
    this.awaitAnswer()
  }
}
