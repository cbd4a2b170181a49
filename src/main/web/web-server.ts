import { once } from 'node:events'
import { createServer, type IncomingMessage, type Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Duplex } from 'node:stream'
import { type WebSocket, WebSocketServer } from 'ws'
import { MAX_MESSAGE_BYTES, SOCKET_PATH } from '../../shared/bridge/browser'
import { serveFile } from './bundle'
import { allowedOrigins, isAdmitted } from './gate'

const MOST_CONNECTIONS = 200
/** For a request to arrive, and for a connection that has stopped reading its file. */
const SLOW_REQUEST_MS = 30_000
const FOREIGN =
  'Tundra does not answer to this name, or to pages from elsewhere. See browserAccessHosts in its settings.\n'

interface Parts {
  appDir: string
  listedHosts: () => string[]
  onSocket: (socket: WebSocket, stream: Duplex) => void
}

/** The HTTP server on 127.0.0.1. It has the page's files and one socket, and all else goes through that socket. */
export class WebServer {
  private readonly http: Server
  private readonly sockets = new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES })

  constructor(private readonly parts: Parts) {
    this.http = createServer({ requestTimeout: SLOW_REQUEST_MS }, (request, response) => {
      if (isAdmitted(request, this.origins, false))
        void serveFile(parts.appDir, this.origins, request, response)
      else response.writeHead(403, { 'content-type': 'text/plain' }).end(FOREIGN)
    })
    this.http.maxConnections = MOST_CONNECTIONS
    this.http.timeout = SLOW_REQUEST_MS
    this.http.on('upgrade', (request, stream, head) => this.upgrade(request, stream, head))
  }

  private port = 0

  get origins(): URL[] {
    return allowedOrigins(this.port, this.parts.listedHosts())
  }

  /** With 0, the system picks a port. */
  async listen(port: number): Promise<void> {
    await once(this.http.listen(port, '127.0.0.1').unref(), 'listening')
    this.port = (this.http.address() as AddressInfo).port
  }

  /** The port is free when this returns. */
  close(): void {
    this.http.close().closeAllConnections()
    for (const socket of this.sockets.clients) socket.terminate()
  }

  private upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    if (isAdmitted(request, this.origins, true) && request.url === SOCKET_PATH)
      return this.sockets.handleUpgrade(request, stream, head, (socket) =>
        this.parts.onSocket(socket, stream),
      )
    // It may have gone already.
    stream
      .on('error', () => {})
      .end('HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n', () => stream.destroy())
  }
}
