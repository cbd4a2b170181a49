import { once } from 'node:events'
import { chmodSync, rmSync, statSync } from 'node:fs'
import { createServer, type Server, type Socket } from 'node:net'
import pTimeout from 'p-timeout'
import { z } from 'zod'
import type { Installation } from '../../core/installation'
import {
  type Control,
  decodeLine,
  encodeLine,
  LEAVING,
  readLines,
  type Reply,
  socketPath,
  withSocketAddress,
} from '../../core/service/socket'
import type { Answer } from '../../shared/bridge/declare'
import { messageOf } from '../../shared/errors'
import type { Line } from '../clients/client'
import type { Service } from '../service'

/** A client with this much unread is dropped. Terminal output alone never gets here, since it waits for acknowledgement. */
export const MOST_UNREAD_BYTES = 16 * 2 ** 20
/** How long a client has to send its last calls, and then to read their answers. */
const FAREWELL_MS = 1000
const CHECK_SOCKET_MS = 3000

const request = z.object({ id: z.number(), call: z.string(), args: z.array(z.unknown()).default([]) })

const allEmit = (sockets: Socket[], event: string): Promise<unknown> =>
  pTimeout(Promise.allSettled(sockets.map((socket) => once(socket, event))), {
    milliseconds: FAREWELL_MS,
    message: false,
  })

/** The transport for programs on this machine. Only the lock's holder listens, and the data dir keeps other users out. */
export class SocketServer {
  private server: Server | undefined
  private inode: number | undefined
  private lastProblem = ''
  /** A connection becomes one of the service's clients with its first call outside the control protocol. */
  private readonly lines = new Map<Socket, Line | null>()
  private readonly timer = setInterval(() => this.keepListening(), CHECK_SOCKET_MS).unref()

  constructor(
    private readonly installation: Installation,
    private readonly service: Service,
    private readonly control: Control,
  ) {
    this.keepListening()
  }

  /** Takes no more connections, and resolves once the calls that clients had already sent have been passed on. */
  async drain(): Promise<void> {
    clearInterval(this.timer)
    this.server?.close()
    const sending = [...this.lines].flatMap(([socket, line]) => (line && socket.readable ? socket : []))
    for (const socket of this.lines.keys()) this.send(socket, { event: LEAVING })
    await allEmit(sending, 'end')
  }

  async close(): Promise<void> {
    const sockets = [...this.lines.keys()]
    const clients = sockets.filter((socket) => this.lines.get(socket) && socket.writable)
    for (const socket of sockets) socket.end()
    await allEmit(clients, 'finish')
    for (const socket of sockets) socket.destroy()
  }

  /** The socket may have been deleted, or the disk may have had no room for it. */
  private keepListening(): void {
    const report = (error: unknown): void => {
      if (this.lastProblem !== (this.lastProblem = messageOf(error))) this.installation.log.warn(error)
    }
    try {
      const { dataDir } = this.installation
      const path = socketPath(dataDir)
      const inodeNow = (): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino
      if (this.server?.listening && this.inode === inodeNow()) return
      this.server?.close()
      rmSync(path, { force: true })
      const server = (this.server = createServer({ allowHalfOpen: true }, (socket) => this.accept(socket)))
      withSocketAddress(dataDir, (address) => server.on('error', report).listen(address).unref())
      if (server.listening) chmodSync(path, 0o600)
      this.inode = inodeNow()
    } catch (error) {
      report(error)
    }
  }

  private accept(socket: Socket): void {
    this.lines.set(socket, null)
    let lastAnswer: Promise<unknown> = Promise.resolve()
    readLines(socket, (line) => {
      const { id, call, args } = request.parse(decodeLine(line))
      const answered = this.answer(socket, call, args).then((answer) => this.send(socket, { id, ...answer }))
      lastAnswer = lastAnswer.then(() => answered)
    })
    socket.on('end', () => void lastAnswer.then(() => socket.end()))
    socket.on('error', (error: NodeJS.ErrnoException) => {
      // Those with a code only say that the client has gone.
      if (!error.code) this.installation.log.warn('A client on the socket was dropped:', error.message)
    })
    socket.on('close', () => {
      this.lines.get(socket)?.close()
      this.lines.delete(socket)
    })
  }

  private async answer(socket: Socket, call: string, args: unknown[]): Promise<Answer> {
    if (call === 'status' || call === 'stop') return { ok: true, value: this.control[call]() }
    if (call === 'handOver')
      return args[0] === 'app' || args[0] === 'serve'
        ? { ok: true, value: this.control.handOver(args[0]) }
        : { ok: false, message: 'handOver takes "app" or "serve"' }
    const line =
      this.lines.get(socket) ??
      this.service.connect({ send: (event, payload) => this.send(socket, { event, payload }) })
    this.lines.set(socket, line)
    return line.call(call, args)
  }

  private send(socket: Socket, reply: Reply): void {
    if (!socket.writable) return
    if (socket.writableLength > MOST_UNREAD_BYTES) socket.destroy(new Error('It had stopped reading'))
    else socket.write(encodeLine(reply))
  }
}
