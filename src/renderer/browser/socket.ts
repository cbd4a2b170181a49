import {
  type BrowserReply,
  type BrowserRequest,
  CLOSE_CODES,
  decodeFrame,
  encodeFrame,
  type Hello,
  isReading,
  LATEST_MS,
  MAX_MESSAGE_BYTES,
  PING,
  SOCKET_PATH,
} from '../../shared/bridge/browser'
import type { Answer } from '../../shared/bridge/declare'

const PING_MS = 5000
/** With a ping out, this much silence means that the link is dead. The socket itself may not notice for minutes. */
const SILENCE_MS = LATEST_MS + 1000
const RETRY_MS = { first: 250, longest: 4000 }

const NOT_CONNECTED = 'The connection to Tundra is down, so nothing was sent'
const CUT_OFF =
  'The connection to Tundra was lost before it answered. Check what was done before you try again.'

export interface SocketListener {
  welcomed(welcome: { readOnly: boolean; token?: string }): void
  lost(): void
  /** The token or the code will not do, and the socket has stopped trying. */
  refused(reason: string): void
  event(channel: string, payload: unknown): void
}

type Request = Omit<BrowserRequest, 'at'>

/**
 * The page's end of the WebSocket, which connects again by itself. A call that only reads waits for that. Any other
 * is sent at once or never, and is never sent again.
 */
export class ServiceSocket {
  private socket: WebSocket | null = null
  private isWelcomed = false
  private readonly waiting = new Map<number, { request: Request; settle: (answer: Answer) => void }>()
  private lastId = 0
  /** The service's clock less ours. */
  private clockOffset = 0
  private retryMs = RETRY_MS.first
  private silenceTimer: number | undefined
  private retryTimer: number | undefined
  private readonly stopped = new AbortController()
  private readonly pingTimer = setInterval(() => this.ping(), PING_MS)

  constructor(
    private hello: Hello,
    private readonly listener: SocketListener,
  ) {
    // A phone stops a page that is in the background, and its socket with it.
    const check = (): void => (this.socket ? this.ping() : this.connect())
    const { signal } = this.stopped
    addEventListener('online', check, { signal })
    document.addEventListener('visibilitychange', () => document.hidden || check(), { signal })
    this.connect()
  }

  call(call: string, args: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const request = { id: ++this.lastId, call, args }
      if (this.isWelcomed || !isReading(call)) this.send(request)
      const settle = (answer: Answer): void =>
        answer.ok ? resolve(answer.value) : reject(new Error(answer.message))
      this.waiting.set(request.id, { request, settle })
    })
  }

  /** Throws if it cannot be sent now. */
  send(request: Request): void {
    if (!this.isWelcomed) throw new Error(NOT_CONNECTED)
    const frame = encodeFrame({ ...request, at: performance.now() + this.clockOffset })
    if (frame.length > MAX_MESSAGE_BYTES)
      throw new Error(`A browser can send at most ${MAX_MESSAGE_BYTES / 2 ** 20} MiB at once`)
    this.socket?.send(frame)
  }

  private connect(): void {
    clearTimeout(this.retryTimer)
    const socket = (this.socket = new WebSocket(location.origin.replace('http', 'ws') + SOCKET_PATH))
    socket.binaryType = 'arraybuffer'
    socket.onopen = () => socket.send(encodeFrame(this.hello))
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) =>
      this.take(decodeFrame(new Uint8Array(data)) as BrowserReply)
    socket.onclose = ({ code, reason }) =>
      this.drop(code === CLOSE_CODES.refused || code === CLOSE_CODES.revoked ? reason : null)
    this.expectAnswer()
  }

  private expectAnswer(): void {
    this.silenceTimer ??= window.setTimeout(() => this.drop(null), SILENCE_MS)
  }

  private ping(): void {
    if (!this.isWelcomed) return
    this.expectAnswer()
    // The answer that came quickest tells the service's clock best. A failure is the link's, which `drop` reports.
    this.call(PING, []).then(
      (now) => (this.clockOffset = Math.max(this.clockOffset, Number(now) - performance.now())),
      () => {},
    )
  }

  private take(reply: BrowserReply): void {
    clearTimeout(this.silenceTimer)
    this.silenceTimer = undefined
    if ('event' in reply) return this.listener.event(reply.event, reply.payload)
    if ('id' in reply) {
      this.waiting.get(reply.id)?.settle(reply)
      this.waiting.delete(reply.id)
      return
    }
    const { now, token } = reply.welcome
    if (token) this.hello = { token }
    this.clockOffset = now - performance.now()
    this.isWelcomed = true
    this.retryMs = RETRY_MS.first
    for (const { request } of this.waiting.values()) this.send(request)
    this.listener.welcomed(reply.welcome)
  }

  private drop(refusal: string | null): void {
    Object.assign(this.socket!, { onopen: null, onmessage: null, onclose: null }).close()
    clearTimeout(this.silenceTimer)
    ;[this.socket, this.silenceTimer, this.isWelcomed] = [null, undefined, false]
    for (const [id, { request, settle }] of this.waiting)
      if (!isReading(request.call) && this.waiting.delete(id)) settle({ ok: false, message: CUT_OFF })
    if (refusal !== null) {
      this.stopped.abort()
      clearInterval(this.pingTimer)
      return this.listener.refused(refusal)
    }
    this.listener.lost()
    this.retryTimer = window.setTimeout(() => this.connect(), this.retryMs)
    this.retryMs = Math.min(this.retryMs * 2, RETRY_MS.longest)
  }
}
