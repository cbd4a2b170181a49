import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join, resolve } from 'node:path'
import { run } from '../support/installed'

/** Offers the checkout's runtime, on loopback, to Electron's own downloader. */
export async function serveElectron(scratch: string) {
  const file = join(scratch, 'electron.zip')
  await run(['7za', 'a', '-tzip', '-mx=0', file, '.'], process.env, resolve('node_modules/electron/dist'))
  const zip = readFileSync(file)
  const sum = createHash('sha256').update(zip).digest('hex')
  let downloads = 0

  // An install takes the newest version in range, so this answers for any.
  const server = createServer(({ url = '' }, response) => {
    const [, version, name] = url.split('/')
    if (name === 'SHASUMS256.txt')
      return response.end(`${sum} *electron-${version}-linux-${process.arch}.zip\n`)
    downloads++
    return response.end(zip)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address() as AddressInfo
  return {
    env: { ELECTRON_MIRROR: `http://127.0.0.1:${port}/`, electron_use_remote_checksums: '1' },
    downloads: () => downloads,
    close: () => server.close(),
  }
}
