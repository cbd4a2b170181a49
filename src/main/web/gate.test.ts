import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { gunzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, onTestFinished, vi } from 'vitest'
import type { Installation } from '../../core/installation'
import { readSockets } from '../../core/on-demand/sockets'
import { cliJson, runCli, spawnCli } from '../../core/testing/cli'
import { screenOf, test } from '../../core/testing/fixtures'
import { createRepository } from '../../core/testing/repository'
import { mapContracts, serviceContract } from '../../shared/bridge'
import {
  CLOSE_CODES,
  decodeFrame,
  encodeFrame,
  isReading,
  LATEST_MS,
  MAX_MESSAGE_BYTES,
} from '../../shared/bridge/browser'
import { desktopContract } from '../../shared/bridge/desktop'
import { freePort } from '../../core/testing/requests'
import { get, openSocket } from '../testing/browser-client'
import { connectClient, startService } from '../testing/test-client'
import { MOST_BROWSERS } from './browser-access'
import { CODE_MS, MOST_GUESSES, UNUSED_MS } from './devices'

const { refused, revoked, late, busy } = CLOSE_CODES

async function startServer(installation: Installation) {
  const service = await startService(installation)
  const { tundra } = connectClient(service)
  const port = await freePort()
  await tundra.settings.set('browserAccessPort', port)
  const newCode = async (readOnly = false) => (await tundra.devices.pair({ readOnly })).code
  const tryHello = async (hello: { token: string } | { code: string }) =>
    (await openSocket(port)).greet({ name: 'Phone', ...hello })
  async function pair(readOnly = false) {
    const code = await newCode(readOnly)
    const page = await openSocket(port)
    const { token } = (await page.greet({ code, name: 'Phone\x1b[2J' })) as { token: string }
    return { ...page, token, code }
  }
  await expect.poll(() => service.browsers.url).not.toBeNull()
  return { service, tundra, port, newCode, tryHello, pair }
}

function moveClock(ms: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms, shouldAdvanceTime: true })
  onTestFinished(() => void vi.useRealTimers())
}

test('nothing listens until it is asked for, and then only on 127.0.0.1', async ({ installation }) => {
  const service = await startService(installation)
  const { tundra } = connectClient(service)
  const port = await freePort()
  const addresses = async () =>
    (await readSockets(installation.local)).flatMap(({ state, local }) =>
      state === 'listening' && local.port === port ? local.address : [],
    )
  expect(service.browsers.url).toBeNull()
  await expect(tundra.devices.pair({ readOnly: false })).rejects.toThrow('Browser access is off')

  const other = createServer().listen(port, '127.0.0.1')
  await once(other, 'listening')
  await tundra.settings.set('browserAccessPort', port)
  await expect(tundra.devices.pair({ readOnly: false })).rejects.toThrow('another program listens on it')
  await once(other.close(), 'close')
  const { url, code } = await tundra.devices.pair({ readOnly: false })
  expect([url, await addresses(), service.duties.needed()]).toEqual([
    `http://127.0.0.1:${port}/#code=${code}`,
    ['127.0.0.1'],
    ['browser access'],
  ])

  const page = await openSocket(port)
  await page.greet({ code, name: '' })
  await tundra.settings.set('browserAccessPort', null)
  await page.closed
  expect(await addresses()).toEqual([])
})

test('a foreign Host or Origin is refused on every route, and no path leads out of the bundle', async ({
  installation,
}) => {
  const { port, tundra } = await startServer(installation)
  const page = await get(port, '/', { 'accept-encoding': 'gzip' })
  expect(page.headers['content-security-policy']).toMatch(/script-src 'self';.*frame-ancestors 'none'/)
  const script = /assets\/[\w-]+\.js/.exec(String(gunzipSync(page.body)))![0]
  const own = `127.0.0.1:${port}`
  const foreign: Record<string, string>[] = [
    { host: `evil.example:${port}`, origin: `http://evil.example:${port}` },
    { host: 'evil.example', origin: `http://${own}` },
    { host: `${own}.evil.example`, origin: `http://${own}` },
    { host: 'box.example', origin: 'https://box.example' },
    ...[
      'null',
      'http://evil.example',
      `http://127.0.0.1:${port + 1}`,
      'http://localhost',
      `https://${own}`,
    ].map((origin) => ({ origin })),
  ]
  for (const headers of foreign) {
    for (const path of ['/', `/${script}`, '/icon.png', '/nothing'])
      expect((await get(port, path, headers)).status).toBe(403)
    await expect(openSocket(port, headers)).rejects.toThrow('403')
  }
  await expect(openSocket(port, {})).rejects.toThrow('403')
  await expect(openSocket(port, undefined, '/other')).rejects.toThrow('403')

  await tundra.settings.set('browserAccessHosts', ['Box.example'])
  await openSocket(port, { host: 'box.example', origin: 'https://box.example' })
  await expect(openSocket(port, { host: 'box.example', origin: 'http://box.example' })).rejects.toThrow('403')
  expect((await tundra.devices.pair({ readOnly: false })).url).toMatch(/^https:\/\/box.example\/#code=/)

  const outside = [
    '/../../package.json',
    '/assets/../../main/index.js',
    '/assets/..%2f..%2fmain%2findex.js',
    '/assets/%2e%2e/index.html',
    '//etc/passwd',
    '/assets/..\\index.html',
    '/index.html',
    '/assets/',
    '/constructor',
    `/${script}%00`,
  ]
  for (const path of outside) expect((await get(port, path)).status, path).toBe(404)
  expect([(await get(port, `/${script}`)).status, (await get(port, '/', {}, 'POST')).status]).toEqual([
    200, 405,
  ])
})

test('a socket gets nothing without a valid token or an unused, fresh code', async ({
  installation,
  sandbox,
}) => {
  const { port, pair, tryHello, newCode, tundra } = await startServer(installation)
  const [silent, eager, large] = [await openSocket(port), await openSocket(port), await openSocket(port)]
  await tundra.sessions.create({})
  eager.send('sessions.create', [{}], { id: 1 })
  large.socket.send(Buffer.alloc(100_000))
  const { token, code } = await pair()
  for (const hello of [{ token: '' }, { token: token.slice(1) }, { token: code }, { code }, { code: token }])
    expect(await tryHello(hello)).toBe(refused)
  expect(await tryHello({ token })).toMatchObject({ readOnly: false })
  expect(await tryHello({ code: (await newCode(true)).toLowerCase().replace('-', ' ') })).toMatchObject({
    readOnly: true,
  })

  expect(await Promise.all([silent.closed, eager.closed, large.closed])).toEqual([late, refused, 1006])
  expect([silent, eager, large].flatMap(({ replies }) => replies)).toEqual([])
  expect(await tundra.sessions.list()).toHaveLength(1)
  const stored = readdirSync(sandbox.dataDir, { withFileTypes: true }).filter((file) => file.isFile())
  const text = stored.map(({ name }) => readFileSync(join(sandbox.dataDir, name), 'utf8')).join()
  expect([text.includes('"Phone [2J"'), text.includes(token), text.includes(code)]).toEqual([
    true,
    false,
    false,
  ])

  const old = await newCode()
  moveClock(CODE_MS)
  expect(await tryHello({ code: old })).toBe(refused)
  moveClock(UNUSED_MS)
  expect(await tryHello({ token })).toBe(refused)
})

test('guesses are counted and a code is used once, also when they all come at the same time', async ({
  installation,
}) => {
  const { port, newCode, tryHello } = await startServer(installation)
  async function allAtOnce(codes: string[]) {
    const pages = await Promise.all(codes.map(() => openSocket(port)))
    const results = await Promise.all(pages.map((page, at) => page.greet({ code: codes[at]!, name: '' })))
    return results.filter((result) => result !== refused).length
  }
  const wrong = (count: number) => Array.from({ length: count }, () => 'OOOO-OOOO')
  const first = await newCode()
  expect([await allAtOnce(wrong(MOST_GUESSES - 1)), await allAtOnce([first, first, first])]).toEqual([0, 1])

  const second = await newCode()
  await allAtOnce(wrong(MOST_GUESSES / 2))
  // Another code does not give a guesser more tries at this one.
  await newCode()
  await allAtOnce(wrong(MOST_GUESSES / 2))
  expect(await tryHello({ code: second })).toBe(refused)
  expect(await tryHello({ code: await newCode() })).toMatchObject({ readOnly: false })
})

test('a read-only device is refused every call but those that read, and no device gets one that is not listed', async ({
  installation,
  sandbox,
}) => {
  const { pair, tundra } = await startServer(installation)
  const { id } = await tundra.sessions.create({})
  await tundra.sessions.sleep(id)
  const [watching, full] = [await pair(true), await pair()]
  const channels = Object.values(
    mapContracts([serviceContract, desktopContract], ({ kind }, channel) => ({ kind, channel })),
  )
    .flatMap((area) => Object.values(area))
    .flatMap(({ kind, channel }) => (kind === 'event' ? [] : channel))
  const answers = await Promise.all(
    [...channels, 'sessions.addedLater', 'stop', 'constructor'].map(
      async (channel) => [channel, await watching.call(channel, id)] as const,
    ),
  )
  const open = answers
    .filter(([, answer]) => answer.ok || !/is read-only$|only in the app/.test(answer.message))
    .map(([channel]) => channel)
  // Written out, so that opening another call to a read-only device takes a change here too.
  expect(open.join(' ')).toBe(
    'app.connect app.ready settings.get sessions.list sessions.liveWork sessions.interruptedCommand terminal.view terminal.forget terminal.acknowledge terminal.previews terminal.report ' +
      'sessionMemory.measure sessionMemory.sizes sessionMemory.history sessionMemory.outlooks sessionMemory.ledger sessionMemory.planFreeing ' +
      'output.readLines output.pastCommands output.lastCommands output.lastCommandOutput output.search output.cancelSearch workspaces.load attention.list captions.read onDemand.suggestions ' +
      'tasks.list tasks.describe reviews.changes reviews.file reviews.notes',
  )
  expect(open.every(isReading)).toBe(true)
  watching.send('terminal.view', [id, { hasContents: false }])
  watching.send('terminal.write', [id, 'touch typed\r'])
  await expect
    .poll(() => watching.replies.some((reply) => 'event' in reply && reply.event === 'terminal.onSnapshot'))
    .toBe(true)
  expect(await tundra.sessions.list()).toMatchObject([{ state: 'asleep' }])
  expect(
    await watching.call('reviews.changes', { folder: createRepository(sandbox).path }, null),
  ).toMatchObject({ message: expect.stringContaining('read-only') })

  for (const channel of [
    'devices.pair',
    'devices.list',
    'captions.portUrl',
    'app.quit',
    'stop',
    'sessions.addedLater',
  ])
    expect(await full.call(channel, { readOnly: false })).toEqual({
      id: expect.any(Number),
      ok: false,
      message: expect.stringContaining('only in the app'),
    })
  expect(await full.call('sessions.wake', id)).toMatchObject({ ok: true })
  expect(watching.replies.filter((reply) => 'event' in reply && reply.event.startsWith('devices'))).toEqual(
    [],
  )
})

test('keys that come late, a message over the limit and one page too many are refused', async ({
  installation,
  sandbox,
}) => {
  const { pair, tundra, tryHello } = await startServer(installation)
  const { id } = await tundra.sessions.create({ command: ['cat'] })
  const slow = await pair()
  slow.send('terminal.write', [id, 'early '])
  slow.send('terminal.write', [id, 'late '], { ageMs: LATEST_MS + 500 })
  slow.send('terminal.write', [id, 'after '])
  expect(await slow.closed).toBe(late)
  const large = await pair()
  large.send('terminal.write', [id, 'x'.repeat(MAX_MESSAGE_BYTES)])
  expect(await large.closed).toBe(1009)
  await tundra.sessions.send(id, 'end')
  await expect.poll(() => screenOf(sandbox, id)).toBe('early end')

  for (let count = 0; count < MOST_BROWSERS; count++) await tryHello({ token: slow.token })
  expect(await tryHello({ token: slow.token })).toBe(busy)
})

test('a page that stops reading is dropped before it costs much, and holds up nobody', async ({
  installation,
}) => {
  const { pair, tundra, service } = await startServer(installation)
  const { id } = await tundra.sessions.create({
    command: ['sh', '-c', 'read go; seq 2000000; echo finished; cat'],
  })
  const [stalled, desktop] = [await pair(true), connectClient(service)]
  await stalled.call('terminal.view', id, { hasContents: false })
  stalled.socket.pause()
  const screen = desktop.watch(id)
  await tundra.sessions.send(id, '\r')
  await expect.poll(screen.text).toMatch(/2000000\nfinished$/)
  // Output alone waits for its acknowledgement. It takes answers to fill the socket.
  expect(await tundra.devices.list()).toMatchObject([{ connected: true }])
  for (let count = 0; count < 250; count++)
    stalled.send('output.readLines', [id, 0, 10_000], { id: count + 10 })
  await expect.poll(() => tundra.devices.list()).toMatchObject([{ connected: false }])
})

test('`serve --port`, `pair` and `devices` let a device in, keep it across a restart, and revoke it at once', async ({
  sandbox,
}) => {
  async function serve(port: number) {
    const child = spawnCli(sandbox, ['serve', '--json', '--port', String(port)])
    const [line] = await once(createInterface(child.stdout), 'line')
    return { child, port: Number(new URL(JSON.parse(line).url).port) }
  }
  const first = await serve(0)
  const pairing = await cliJson(sandbox, ['pair', '--read-only'])
  expect(pairing).toEqual({
    url: expect.any(String),
    code: expect.stringMatching(/^\w{4}-\w{4}$/),
    expiresAt: expect.any(String),
  })
  const { token } = (await (await openSocket(first.port)).greet({ code: pairing.code, name: 'Tablet' })) as {
    token: string
  }
  expect((await runCli(sandbox, ['pair'])).stdout).toMatch(/█.*Scan this/s)
  first.child.kill('SIGINT')
  await once(first.child, 'exit')

  const { port } = await serve(first.port)
  const page = await openSocket(port)
  await page.greet({ token })
  const [device] = await cliJson(sandbox, ['devices'])
  expect(device).toMatchObject({ name: 'Tablet', readOnly: true, connected: true })
  await expect(cliJson(sandbox, ['devices', '--revoke', 'nobody'])).rejects.toThrow(
    'No device has the id nobody',
  )
  expect(await cliJson(sandbox, ['devices', '--revoke', device.id])).toEqual([])
  expect([await page.closed, await (await openSocket(port)).greet({ token })]).toEqual([revoked, refused])
})

test('a frame carries any values and bytes unchanged', () => {
  const value = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.integer(),
    fc.constant(undefined),
    fc.uint8Array(),
    fc.record({ bytes: fc.uint8Array() }),
  )
  fc.assert(
    fc.property(fc.array(value), (args) => {
      const request = { call: 'a.b', args, at: 1 }
      expect(decodeFrame(encodeFrame(request))).toEqual(request)
    }),
  )
})
