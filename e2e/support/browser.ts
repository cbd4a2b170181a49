import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'
import { createInterface } from 'node:readline'
import { type Browser, chromium } from '@playwright/test'
import { spawnCli } from '../../src/core/testing/cli'
import type { Sandbox } from '../../src/core/testing/sandbox'

export const PHONE = {
  viewport: { width: 390, height: 844 },
  deviceScaleFactor: 2,
  hasTouch: true,
  isMobile: true,
}

/** Debian's Chromium, or else an installed Chrome. */
export const launchBrowser = (): Promise<Browser> =>
  chromium.launch(
    existsSync('/usr/bin/chromium') ? { executablePath: '/usr/bin/chromium' } : { channel: 'chrome' },
  )

/** Runs `tundra serve` with no app, and gives its port. */
export async function serve(sandbox: Sandbox) {
  const [line] = await once(
    createInterface(spawnCli(sandbox, ['serve', '--json', '--port', '0']).stdout),
    'line',
  )
  return Number(new URL(JSON.parse(line).url).port)
}

/** Stands between a browser and a port, as `ssh -L` does, so that a test can hold up the link. */
export async function startLink(target: number) {
  const pairs: [Socket, Socket][] = []
  let isStalled = false
  const flow = ([near, far]: [Socket, Socket]) => near.pipe(far).pipe(near)
  const server = createServer((near) => {
    const pair: [Socket, Socket] = [near, connect(target, '127.0.0.1')]
    for (const socket of pair) socket.on('error', () => pair.forEach((each) => each.destroy()))
    pairs.push(pair)
    if (!isStalled) flow(pair)
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  return {
    host: `localhost:${(server.address() as AddressInfo).port}`,
    /** Passes nothing on and tells neither end. What is sent meanwhile arrives after `resume`. */
    stall() {
      isStalled = true
      for (const socket of pairs.flat()) socket.unpipe()
    },
    resume() {
      isStalled = false
      pairs.forEach(flow)
    },
  }
}
