import type { Duplex } from 'node:stream'
import type { WebSocket } from 'ws'
import { z } from 'zod'
import {
  type BrowserReply,
  CLOSE_CODES,
  decodeFrame,
  encodeFrame,
  isReading,
  LATEST_MS,
  PING,
  whyClosed,
} from '../../shared/bridge/browser'
import type { Answer } from '../../shared/bridge/declare'
import type { Line, Transport } from '../clients/client'
import type { StoredDevice } from './devices'

/** Until it has shown a token or a code, a socket may send this much, within this time. */
const HELLO = { bytes: 4096, ms: 5000 }
/** A client with this much unread is dropped. Terminal output alone never gets here, since it waits for acknowledgement. */
export const MOST_UNREAD_BYTES = 8 * 2 ** 20
/** A page that sends more calls than this without waiting for their answers is read from only as they finish. */
const MOST_CALLS_AT_ONCE = 256
const BAD_MESSAGE = 1008
const RESTARTING = 1012

const helloSchema = z.union([
  z.object({ token: z.string() }),
  z.object({ code: z.string(), name: z.string() }),
])
const requestSchema = z.object({
  id: z.number().optional(),
  call: z.string().max(100),
  args: z.array(z.unknown()),
  at: z.number(),
})

interface Parts {
  /** Gives the device, and a token if it is new; or else the reason for a refusal. */
  admit: (
    hello: z.infer<typeof helloSchema>,
  ) => { device: StoredDevice; token?: string } | { code: number; reason: string }
  connect: (transport: Transport) => Line
  onChange: () => void
}

/** One browser's socket. It is no client of the service until its first message has shown who it is. */
export class Connection {
  device: StoredDevice | null = null
  private line: Line | null = null
  private isOver = false
  private hasAnswered = true
  private callsUnderWay = 0
  private readonly helloTimer = setTimeout(() => this.close(CLOSE_CODES.late, 'No token was sent'), HELLO.ms)

  constructor(
    private readonly socket: WebSocket,
    stream: Duplex,
    private readonly parts: Parts,
  ) {
    let bytes = 0
    stream.on(
      'data',
      (chunk: Buffer) => !this.device && (bytes += chunk.length) > HELLO.bytes && socket.terminate(),
    )
    socket.on('message', (frame: Buffer) => this.take(frame))
    socket.on('pong', () => (this.hasAnswered = true))
    // `ws` closes the socket itself, with a code that names the fault.
    socket.on('error', () => this.end())
    socket.on('close', () => this.end())
  }

  /** Nothing that it sends from now on is acted on, and it is sent nothing more. */
  close(code: number, reason: string): void {
    this.end()
    this.socket.close(code, reason)
  }

  /** Drops it if it has not answered since the last call of this. A phone that loses its network says nothing. */
  checkAlive(): void {
    if (!this.hasAnswered && !this.socket.isPaused) return this.socket.terminate()
    this.hasAnswered = false
    this.socket.ping()
  }

  get isOpen(): boolean {
    return !this.isOver
  }

  private end(): void {
    if (this.isOver) return
    this.isOver = true
    clearTimeout(this.helloTimer)
    this.line?.close()
    if (this.device) this.parts.onChange()
  }

  private take(frame: Buffer): void {
    if (this.isOver) return
    try {
      const message = decodeFrame(frame)
      if (this.device) this.answer(this.device, requestSchema.parse(message))
      else this.greet(helloSchema.parse(message))
    } catch {
      // The error would quote the message, which may hold a token.
      this.close(this.device ? BAD_MESSAGE : CLOSE_CODES.refused, 'That message was not understood')
    }
  }

  private greet(hello: z.infer<typeof helloSchema>): void {
    const admitted = this.parts.admit(hello)
    if ('reason' in admitted) return this.close(admitted.code, admitted.reason)
    const { device, token } = admitted
    clearTimeout(this.helloTimer)
    this.device = device
    this.send({ welcome: { readOnly: device.readOnly, now: performance.now(), token } })
    this.line = this.parts.connect({
      browser: { readOnly: device.readOnly },
      send: (event, payload) => whyClosed(event, device) ?? this.send({ event, payload }),
    })
    // The service closes its clients when it hands over, and the page must then wait for the next one.
    const { closed } = this.line.client
    const leave = (): void => this.close(RESTARTING, 'Tundra is restarting')
    if (closed.aborted) return leave()
    closed.addEventListener('abort', () => this.isOver || leave())
    this.parts.onChange()
  }

  private answer(device: StoredDevice, { id, call, args, at }: z.infer<typeof requestSchema>): void {
    const reply = (answer: Answer): void => (id === undefined ? undefined : this.send({ id, ...answer }))
    if (call === PING) return reply({ ok: true, value: performance.now() })
    const refusal = whyClosed(call, device)
    if (refusal) return reply({ ok: false, message: refusal })
    // Without the keys before it, the rest of a line would be another command.
    if (!isReading(call) && performance.now() - at > LATEST_MS)
      return this.close(CLOSE_CODES.late, 'The link was too slow')
    if (++this.callsUnderWay >= MOST_CALLS_AT_ONCE) this.socket.pause()
    void this.line!.call(call, args).then((answer) => {
      if (--this.callsUnderWay < MOST_CALLS_AT_ONCE) this.socket.resume()
      reply(answer)
    })
  }

  private send(reply: BrowserReply): void {
    if (this.isOver) return
    if (this.socket.bufferedAmount > MOST_UNREAD_BYTES) this.socket.terminate()
    else this.socket.send(encodeFrame(reply))
  }
}
