import type { Pty } from '../hosts/host'
import { throughBuffer } from './buffered-capture'
import { type Command, commandLine } from './command'
import { type ControlEvent, ControlParser } from './control-parser'
import { ControlLostError } from './errors'

export interface ControlListener {
  output(pane: string, bytes: Buffer): void
  notification(name: string, argument: string): void
  closed(): void
}

interface Request {
  expected: number
  replies: string[]
  settle(result: string[] | Error): void
}

/** tmux writes a reply all at once, so one that stays open this long past another's end has lost its own. */
const REPLY_END_MS = 5000

/** One `tmux -CC` connection: sends command lines, matches their replies, and passes on pane output. */
export class ControlClient {
  private readonly requests: Request[] = []
  private isClosed = false
  private isDamaged = false
  private openReplyTimer: NodeJS.Timeout | undefined
  /** Resolves once tmux has attached the client, and rejects if it left first. */
  readonly attached: Promise<void>
  private readonly exited: Promise<void>

  constructor(
    private readonly pty: Pty,
    private readonly listener: ControlListener,
  ) {
    let markExited: () => void
    this.exited = new Promise((resolve) => (markExited = resolve))
    this.attached = new Promise((resolve, reject) => {
      const parser = new ControlParser((event) => {
        if (event.type === 'notification' && event.name === 'session-changed') resolve()
        this.take(event)
      })
      pty.onData((bytes) => parser.push(bytes))
      pty.onExit(() => {
        const error = new ControlLostError()
        this.isClosed = true
        clearTimeout(this.openReplyTimer)
        reject(error)
        for (const request of this.requests.splice(0)) request.settle(error)
        listener.closed()
        markExited()
      })
    })
  }

  get isOpen(): boolean {
    return !this.isClosed
  }

  /** `settle` runs before any later output is passed on, which a promise could not guarantee. */
  send(commands: Command[], settle: Request['settle']): void {
    if (this.isClosed) return settle(new ControlLostError())
    // An empty line would detach the client.
    if (commands.length === 0) return settle([])
    const rewritten = throughBuffer(commands)
    const line = commandLine(rewritten.commands)
    this.requests.push({
      expected: rewritten.commands.length,
      replies: [],
      settle: (result) => settle(result instanceof Error ? result : rewritten.read(result)),
    })
    this.pty.write(line)
  }

  run(commands: Command[]): Promise<string[]> {
    return new Promise((resolve, reject) => {
      this.send(commands, (result) => (result instanceof Error ? reject(result) : resolve(result)))
    })
  }

  /** Resolves once the client has exited. */
  close(): Promise<void> {
    if (!this.isClosed) this.pty.close()
    return this.exited
  }

  /** ssh can print into the same terminal. Replies are matched by their order, so none after that can be trusted. */
  private giveUp(): void {
    this.isDamaged = true
    void this.close()
  }

  private take(event: ControlEvent): void {
    if (this.isDamaged) return
    if (event.type === 'stray-end') {
      if (event.isInReply) this.openReplyTimer ??= setTimeout(() => this.giveUp(), REPLY_END_MS)
      else this.giveUp()
      return
    }
    if (event.type === 'output') return this.listener.output(event.pane, event.bytes)
    if (event.type === 'notification') return this.listener.notification(event.name, event.argument)
    clearTimeout(this.openReplyTimer)
    this.openReplyTimer = undefined
    const request = this.requests[0]
    if (!event.ours || !request) return
    request.replies.push(event.text)
    if (event.ok && request.replies.length < request.expected) return
    this.requests.shift()
    request.settle(event.ok ? request.replies : new Error(`tmux: ${event.text}`))
  }
}
