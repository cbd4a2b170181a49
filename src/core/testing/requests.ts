import { once } from 'node:events'
import { get } from 'node:http'
import { type AddressInfo, createServer } from 'node:net'
import { text } from 'node:stream/consumers'

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}

/** One request, on a connection of its own. It is never tried again. */
export function request(port: number, path = '/', host = '127.0.0.1') {
  return new Promise<string>((done, fail) => {
    get({ host, port, path, agent: false }, (response) => done(text(response))).on('error', fail)
  })
}
