// A server for tests: on-demand-server.mjs [ADDRESS:PORT...]. With no argument it listens on 127.0.0.1 and $PORT.
// It says how it was started, echoes a WebSocket's bytes and its own keys, and exits with 0 when it is interrupted.
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { createServer } from 'node:http'

if (existsSync('broken')) process.exit(3)
process.on('SIGINT', () => process.exit(0))
if (!process.env.DEAF) process.stdin.on('data', (keys) => console.log(`got ${String(keys).trim()}`))

const places = process.argv.length > 2 ? process.argv.slice(2) : [`127.0.0.1:${process.env.PORT}`]
for (const place of places) {
  const [, host = '', port = ''] = /^(.*):(\d+)$/.exec(place) ?? []
  const options = {
    port: Number(port),
    ...(host === 'both' ? { host: '::' } : { host, ipv6Only: host === '::' }),
  }
  // Like Vite, it first listens only to see whether the port is free, and takes no connection meanwhile.
  if (existsSync('probes') && host === '127.0.0.1') {
    const probe = createServer()
    await once(probe.listen(options), 'listening')
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200)
    probe.close()
  }
  const server = createServer((request, response) => {
    const { pid, env } = process
    response.setHeader('connection', 'close')
    response.end(JSON.stringify({ pid, cwd: process.cwd(), flavour: env.FLAVOUR, path: request.url }))
  })
  server.on('upgrade', (_request, socket) => {
    let bytes = 0
    socket.write('HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n')
    socket.on('data', (data) => {
      bytes += data.length
      socket.write(data)
    })
    socket.on('end', () => setTimeout(() => socket.end(`ended after ${bytes}`), 50))
    socket.on('error', (error) => console.log(`socket: ${error.message}`))
  })
  server.listen(options, () => console.log(`listening on ${place}`))
}
