import { EventEmitter } from 'node:events'
import type { ControlClient } from '../../core/tmux/control-client'
import type { Pane } from '../../core/tmux/panes'
import type { TmuxServer } from '../../core/tmux/server'
import { PaneStream, type StreamSink } from './pane-stream'

const FIRST_RETRY_MS = 100
const LONGEST_RETRY_MS = 15_000

interface ConnectionEvents {
  connected: []
  /** Every stream has ended. */
  lost: []
  failed: [error: unknown]
  sessionsChanged: []
}

/** The one control client of a host, and the streams that share it. It reconnects by itself. */
export class Connection extends EventEmitter<ConnectionEvents> {
  private client: ControlClient | null = null
  private connecting: Promise<void> | null = null
  private readonly streams = new Map<string, PaneStream>()
  private retry: NodeJS.Timeout | undefined
  private retryMs = FIRST_RETRY_MS
  private isClosed = false

  constructor(private readonly getServer: () => Promise<TmuxServer>) {
    super()
  }

  get isConnected(): boolean {
    return this.client !== null
  }

  connect(): Promise<void> {
    if (this.client) return Promise.resolve()
    clearTimeout(this.retry)
    this.connecting ??= this.attach().finally(() => (this.connecting = null))
    return this.connecting
  }

  /** `null` while there is no connection. */
  openStream(pane: Pane, sink: StreamSink): PaneStream | null {
    if (!this.client) return null
    const stream = new PaneStream(this.client, pane, sink)
    this.streams.set(pane.id, stream)
    return stream
  }

  closeStream(stream: PaneStream): void {
    stream.close()
    if (this.streams.get(stream.pane.id) === stream) this.streams.delete(stream.pane.id)
  }

  close(): void {
    this.isClosed = true
    clearTimeout(this.retry)
    this.client?.close()
  }

  private async attach(): Promise<void> {
    const server = await this.getServer()
    this.client = await server.attach({
      output: (pane, bytes) => this.streams.get(pane)?.receive(bytes),
      notification: (name, argument) => {
        if (name === 'pause') this.streams.get(argument)?.pause()
        if (name === 'sessions-changed') this.emit('sessionsChanged')
      },
      closed: () => this.lose(),
    })
    this.retryMs = FIRST_RETRY_MS
    if (this.isClosed) this.client.close()
    else this.emit('connected')
  }

  private lose(): void {
    if (!this.client) return
    this.client = null
    for (const stream of this.streams.values()) this.closeStream(stream)
    if (this.isClosed) return
    this.emit('lost')
    this.reconnectLater()
  }

  private reconnectLater(): void {
    this.retry = setTimeout(() => {
      this.connect().catch((error: unknown) => {
        this.emit('failed', error)
        if (!this.isClosed) this.reconnectLater()
      })
    }, this.retryMs)
    this.retryMs = Math.min(this.retryMs * 2, LONGEST_RETRY_MS)
  }
}
