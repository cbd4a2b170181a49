import { EventEmitter } from 'node:events'
import { HostUnreachableError } from '../../core/hosts/host'
import type { ControlClient } from '../../core/tmux/control-client'
import { ControlLostError } from '../../core/tmux/errors'
import type { Pane } from '../../core/tmux/panes'
import type { TmuxServer } from '../../core/tmux/server'
import { messageOf } from '../../shared/errors'
import type { Outage } from '../../shared/session'
import type { Feed, Sink } from './feed'
import { type PaneContext, PaneStream } from './pane-stream'

const FIRST_RETRY_MS = 100
const LONGEST_RETRY_MS = 15_000

interface ConnectionEvents {
  connected: []
  /** Every stream has ended. */
  lost: []
  failed: [error: unknown]
  /** Its server has no terminals left. */
  abandoned: []
  sessionsChanged: []
}

/** The one control client of a tmux server, and the streams that share it. It reconnects by itself. */
export class Connection extends EventEmitter<ConnectionEvents> {
  /** The server that it is, or last was, attached to. */
  server: TmuxServer | null = null
  private client: ControlClient | null = null
  private connecting: Promise<void> | null = null
  private readonly streams = new Map<string, PaneStream>()
  private retry: NodeJS.Timeout | undefined
  private retryMs = FIRST_RETRY_MS
  private isClosed = false
  private isWanted = false
  private failure: { problem: string; needsUser: boolean } | null = null

  constructor(private readonly getServer: () => Promise<TmuxServer>) {
    super()
  }

  get isConnected(): boolean {
    return this.client !== null
  }

  /** Why there is no connection, while there is none. */
  get outage(): Outage {
    return { problem: this.failure?.problem ?? null, isRetrying: this.isWanted && !this.failure?.needsUser }
  }

  /** Connects in the background and keeps trying; or, with false, stops trying. */
  keepConnected(isWanted: boolean): void {
    if (isWanted === this.isWanted) return
    this.isWanted = isWanted
    clearTimeout(this.retry)
    if (this.outage.isRetrying) this.connectInBackground()
  }

  /** Notes an attempt that failed. One that needs the user is not repeated: a host may lock the account. */
  fail(error: unknown): void {
    this.failure = {
      problem: messageOf(error),
      needsUser: error instanceof HostUnreachableError && error.needsUser,
    }
    this.emit('failed', error)
    this.reconnectLater()
  }

  connect(): Promise<void> {
    if (this.isClosed) return Promise.reject(new ControlLostError())
    if (this.client) return Promise.resolve()
    clearTimeout(this.retry)
    this.connecting ??= this.attach()
      .catch((error: unknown) => {
        this.fail(error)
        throw error
      })
      .finally(() => (this.connecting = null))
    return this.connecting
  }

  /** Sends a pane's output to one more viewer. `null` while there is no connection. */
  follow(pane: Pane, sink: Sink, context: PaneContext): Feed | null {
    if (!this.client) return null
    const stream =
      this.streams.get(pane.id) ??
      new PaneStream(this.client, pane, context, () => this.streams.delete(pane.id))
    this.streams.set(pane.id, stream)
    return stream.add(sink)
  }

  /** Resolves once the control client has exited, so that another may attach. */
  async close(): Promise<void> {
    this.isClosed = true
    clearTimeout(this.retry)
    // An attach that fails leaves no client, which is all that matters here.
    await Promise.allSettled([this.connecting])
    await this.client?.close()
  }

  /** Nobody waits for the outcome: `connect` reports a failure by the `failed` event, and tries again later. */
  private connectInBackground(): void {
    void Promise.allSettled([this.connect()])
  }

  private async attach(): Promise<void> {
    const server = await this.getServer()
    const client = await server.attach({
      output: (pane, bytes) => this.streams.get(pane)?.receive(bytes),
      notification: (name, argument) => {
        if (name === 'pause') this.streams.get(argument)?.pauseAll()
        if (name === 'sessions-changed') this.emit('sessionsChanged')
      },
      closed: () => this.lose(),
    })
    // It may have exited while the server's lock was being released, before we could count it as lost.
    if (!client.isOpen) throw new ControlLostError()
    this.client = client
    this.server = server
    this.retryMs = FIRST_RETRY_MS
    this.failure = null
    this.isWanted = true
    if (!this.isClosed) this.emit('connected')
  }

  private lose(): void {
    if (!this.client) return
    this.client = null
    for (const stream of this.streams.values()) stream.close()
    if (this.isClosed) return
    this.emit('lost')
    this.reconnectLater()
  }

  private reconnectLater(): void {
    clearTimeout(this.retry)
    if (this.isClosed || !this.outage.isRetrying) return
    this.retry = setTimeout(() => this.connectInBackground(), this.retryMs)
    this.retryMs = Math.min(this.retryMs * 2, LONGEST_RETRY_MS)
  }
}
