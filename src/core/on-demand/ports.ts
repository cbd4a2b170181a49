// Holds a sleeping server's ports, and passes the connections that arrive there on to it.
import { once } from 'node:events'
import { connect, createServer, type Server, type Socket } from 'node:net'
import { setImmediate, setTimeout } from 'node:timers/promises'
import pTimeout from 'p-timeout'
import type { Listener } from '../../shared/on-demand'
import { type Endpoint, plainAddress } from './sockets'

/**
 * The server needs its ports to start, and a connection that comes while it starts is refused. Connections come in
 * bursts, so the ports are kept until none has come for `quietMs`, or the first has waited for `longestMs`.
 */
const BURST = { quietMs: 120, longestMs: 200 }
/**
 * Many servers, Vite among them, first listen only to see whether the port is free, and closing resets what is queued.
 * So a connection that is reset with no answer is made again, if that happens within this time and this many bytes.
 */
const PROBE = { ms: 2000, bytes: 2 ** 20, tries: 8 }
const RETRY_MS = 4
const SERVER_OPTIONS = { allowHalfOpen: true, pauseOnConnect: true, noDelay: true }

const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code

class PortError extends Error {
  constructor(port: number, cause: unknown) {
    const why = codeOf(cause) === 'EADDRINUSE' ? 'another program has taken it' : `it gave ${codeOf(cause)}`
    super(`Tundra cannot hold port ${port}: ${why}`, { cause })
  }
}

async function listen(
  { address, port, isDualStack }: Listener,
  take?: (client: Socket) => void,
): Promise<Server> {
  const server = createServer(SERVER_OPTIONS, take)
  await once(server.listen({ host: address, port, ipv6Only: address === '::' && !isDualStack }), 'listening')
  return server
}

/** Linux only. Whether the server that listens on the IPv6 wildcard has taken this port for IPv4 too. */
export async function takesIpv4Too(port: number): Promise<boolean> {
  try {
    ;(await listen({ address: '127.0.0.1', port, isDualStack: false })).close()
    return false
  } catch (error) {
    if (codeOf(error) === 'EADDRINUSE') return true
    throw new PortError(port, error)
  }
}

/** A connection that Tundra has taken. Nothing is read from it until the server has taken it too. */
export interface Caller {
  socket: Socket
  /** The address that it called. */
  called: Endpoint
}

export class HeldPorts {
  readonly servers: Server[] = []
  private readonly callers: Caller[] = []
  private firstCallAt = Infinity
  private lastCallAt = -Infinity

  constructor(
    private readonly onCall: () => void,
    private readonly onError: (error: unknown) => void,
  ) {}

  get isCalled(): boolean {
    return this.callers.length > 0
  }

  /** Takes each port as soon as it is free, and rejects if one is still taken when `isWorthWaiting` says no. */
  async hold(listeners: Listener[], isWorthWaiting: () => boolean): Promise<void> {
    const holdOne = async (listener: Listener): Promise<void> => {
      for (; ; await setTimeout(1)) {
        const mayRetry = isWorthWaiting()
        try {
          const server = await listen(listener, (socket) => this.take(socket))
          return void this.servers.push(server.on('error', this.onError))
        } catch (error) {
          if (codeOf(error) !== 'EADDRINUSE' || !mayRetry) throw new PortError(listener.port, error)
        }
      }
    }
    const failure = (await Promise.allSettled(listeners.map(holdOne))).find(
      ({ status }) => status === 'rejected',
    )
    if (failure?.status === 'rejected') throw failure.reason
  }

  /** Holds a port whose socket came from another process. */
  adopt(received: Server): void {
    const server = createServer(SERVER_OPTIONS, (socket) => this.take(socket))
    this.servers.push(server.listen(received).on('error', this.onError))
  }

  /** Closes the ports once no connection is queued on them, and gives every connection that was taken. */
  async release(): Promise<Caller[]> {
    const waitMs = (): number =>
      Math.min(this.lastCallAt + BURST.quietMs, this.firstCallAt + BURST.longestMs) - performance.now()
    while (waitMs() > 0) await setTimeout(waitMs())
    // Closing resets what is queued, and Node takes one connection in each turn of its loop.
    for (let taken = -1; taken < this.callers.length; await setImmediate().then(() => setImmediate()))
      taken = this.callers.length
    for (const server of this.servers.splice(0)) server.close()
    return this.callers.splice(0)
  }

  private take(socket: Socket): void {
    const { localAddress = '', localPort = 0 } = socket
    // A client that resets its connection is no fault of ours. The socket closes by itself.
    socket.on('error', () => {})
    this.callers.push({ socket, called: { address: plainAddress(localAddress), port: localPort } })
    this.lastCallAt = performance.now()
    this.firstCallAt = Math.min(this.firstCallAt, this.lastCallAt)
    if (this.callers.length === 1) this.onCall()
  }
}

/** `null` while nothing listens there. */
async function tryConnect({ address, port }: Endpoint, signal: AbortSignal): Promise<Socket | null> {
  const socket = connect({ host: address, port, allowHalfOpen: true, noDelay: true })
  try {
    await once(socket, 'connect', { signal })
  } catch (error) {
    socket.destroy()
    if (codeOf(error) === 'ECONNREFUSED' || codeOf(error) === 'ECONNRESET') return null
    throw error
  }
  // With nothing listening, the kernel may pick this very port for our end, and connect the socket to itself.
  if (socket.localPort !== port || socket.localAddress !== socket.remoteAddress) return socket
  socket.resetAndDestroy()
  return null
}

function passResetOn(from: Socket, to: Socket): void {
  from.on('error', () => (to.writableEnded ? to.destroy() : to.resetAndDestroy()))
}

/**
 * Joins a caller to the server. False if the server reset the connection before it was known to have taken it. `sent`
 * is what the caller has sent so far, which the next try starts with.
 */
async function join(caller: Socket, server: Socket, sent: Buffer[]): Promise<boolean> {
  let settle!: (isTaken: boolean) => void
  const settled = new Promise<boolean>((resolve) => (settle = resolve))
  const onAnswer = (): void => settle(true)
  const remember = (chunk: Buffer): void => {
    sent.push(chunk)
    if (caller.bytesRead > PROBE.bytes) settle(true)
  }
  server
    .on('data', onAnswer)
    .on('end', onAnswer)
    .on('error', () => settle(false))
  for (const chunk of sent) server.write(chunk)
  caller.on('data', remember).pipe(server)
  passResetOn(caller, server)
  server.pipe(caller)
  const isTaken = await pTimeout(settled, { milliseconds: PROBE.ms, fallback: () => true })
  caller.off('data', remember)
  server.off('data', onAnswer)
  if (isTaken) passResetOn(server, caller)
  else caller.unpipe(server).pause()
  return isTaken
}

/**
 * Joins each caller to the server, as soon as that listens on the address that it called. They take turns, since a
 * server may queue very few. Resolves once it has taken them all. When `signal` aborts, the rest are hung up on.
 */
export async function relay(callers: Caller[], signal: AbortSignal): Promise<void> {
  const waiting = new Set(callers.map((caller) => ({ ...caller, sent: [] as Buffer[], tries: 0 })))
  const joining = new Set<Promise<void>>()
  try {
    while (waiting.size + joining.size > 0) {
      const closed = new Set<string>()
      for (const caller of waiting) {
        const { socket, called, sent } = caller
        const place = `${called.address} ${called.port}`
        if (socket.destroyed) waiting.delete(caller)
        if (socket.destroyed || closed.has(place)) continue
        const server = await tryConnect(called, signal)
        if (!server) closed.add(place)
        else if (socket.destroyed) server.destroy()
        else {
          waiting.delete(caller)
          const joined = join(socket, server, sent).then((isTaken) => {
            joining.delete(joined)
            if (isTaken) sent.length = 0
            else if (++caller.tries < PROBE.tries) waiting.add(caller)
            else socket.resetAndDestroy()
          })
          joining.add(joined)
        }
      }
      await setTimeout(RETRY_MS, undefined, { signal })
    }
  } catch (error) {
    if (!signal.aborted) throw error
  } finally {
    await Promise.all(joining)
    for (const { socket } of waiting) socket.destroy()
  }
}
