import { once } from 'node:events'
import { existsSync, rmSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout } from 'node:timers/promises'
import { expect, onTestFinished } from 'vitest'
import { keeperPid } from '../../core/on-demand/port-keeper'
import { sessionDir } from '../../core/storage/data-dir'
import { cliJson, runCli } from '../../core/testing/cli'
import { screenOf, test } from '../../core/testing/fixtures'
import { freePort, request } from '../../core/testing/requests'
import { isAlive } from '../../core/testing/sandbox'
import { writeHomeFile } from '../../core/testing/shells'
import { watchersOf } from '../../core/testing/watcher'
import { ask, listenersOn, SERVER, startRig } from '../testing/on-demand-rig'

const UPGRADE = 'GET / HTTP/1.1\r\nHost: here\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n'
const serverOn = (...places: string[]) => ['node', SERVER, ...places]

test('every port is held on the same address and no wider, and every kind of connection is served', async ({
  installation,
  sandbox,
}) => {
  const rig = await startRig(installation)
  const [v4, v6, onlyV6, both] = await Promise.all([freePort(), freePort(), freePort(), freePort()])
  const server = serverOn(`127.0.0.1:${v4}`, `::1:${v6}`, `:::${onlyV6}`, `both:${both}`).join(' ')
  const id = await rig.runMarked(['bash', '-c', `${server}; touch after`])
  await expect.poll(() => listenersOn(installation, both)).toEqual(['::'])
  await rig.sleep(id)
  const held = await Promise.all([v4, v6, onlyV6, both].map((port) => listenersOn(installation, port)))
  expect(held).toEqual([['127.0.0.1'], ['::1'], ['::'], ['::']])
  await expect(ask(onlyV6)).rejects.toThrow('ECONNREFUSED')
  expect(await rig.summary(id)).toMatchObject({ state: 'asleep', exitCode: null })

  const socket = connect({ host: '127.0.0.1', port: v4, allowHalfOpen: true })
  socket.write(UPGRADE)
  const hasty = connect(v4, '127.0.0.1', () => hasty.resetAndDestroy())
  const answers = await Promise.all([
    ...Array.from({ length: 40 }, (_, at) => ask(v4, `/${at}`)),
    ask(v6, '/', '::1'),
    ask(onlyV6, '/', '::1'),
    ask(both),
  ])
  expect(new Set(answers.map(({ pid }) => pid)).size).toBe(1)
  expect(answers.slice(0, 40).map(({ path }) => path)).toEqual(
    Array.from({ length: 40 }, (_, at) => `/${at}`),
  )
  expect(String((await once(socket, 'data'))[0])).toContain('101 Switching')
  const large = 'x'.repeat(3_000_000)
  socket.end(large)
  expect((await text(socket)) === `${large}ended after ${large.length}`).toBe(true)

  expect(existsSync(join(sandbox.home, 'after'))).toBe(false)
  expect(screenOf(sandbox, id)).toMatch(/listening on[^]*Asleep until[^]*listening on/)
  expect(rig.notices).toEqual([])
})

test('a server that first listens only to see whether its port is free loses no connection', async ({
  installation,
  sandbox,
}) => {
  const [rig, port] = await Promise.all([startRig(installation), freePort()])
  const id = await rig.runMarked(serverOn(`127.0.0.1:${port}`))
  await rig.sleep(id)
  writeHomeFile(sandbox, 'probes', '')
  const halfClosed = connect(port, '127.0.0.1').end('GET /half HTTP/1.0\r\n\r\n')
  const paths = ['/a', '/b', '/c']
  const [half, ...answers] = await Promise.all([text(halfClosed), ...paths.map((path) => ask(port, path))])
  expect(half).toContain('/half')
  expect(answers).toMatchObject(paths.map((path) => ({ path })))
  expect(rig.notices).toEqual([])
})

test('only a marked server sleeps by itself, and only once it has had no connection, however short', async ({
  installation,
  sandbox,
}) => {
  sandbox.writeSettings({ onDemandIdleMinutes: 0.025 })
  const rig = await startRig(installation)
  const ports = await Promise.all([freePort(), freePort(), freePort(), freePort(), freePort()])
  const [idle, , , open, pinned] = await Promise.all(
    ports.map((port) => rig.runMarked(serverOn(`127.0.0.1:${port}`))),
  )
  await rig.tundra.sessions.pin(pinned!, true)
  const unmarked = await rig.tundra.sessions.create({ command: serverOn(`127.0.0.1:${await freePort()}`) })
  const socket = connect(ports[3], '127.0.0.1')
  socket.write(UPGRADE)
  onTestFinished(() => void socket.destroy())
  const slept = async () => (await rig.service.sessions.ledger.entries()).map(({ session }) => session)
  const pids = await Promise.all([ask(ports[1]), ask(ports[2])])
  // A starved test may pause for longer than the timer, so a sleep counts only if the server had just been used.
  const pauses: number[] = []
  for (let last = Date.now(); !(await slept()).includes(idle!); await setTimeout(100)) {
    await ask(ports[1])
    const hasty = connect(ports[2], '127.0.0.1', () => hasty.resetAndDestroy())
    pauses.push(Date.now() - last)
    last = Date.now()
  }
  if (Math.max(...pauses) < 1500) expect(pids.map(({ pid }) => isAlive(pid))).toEqual([true, true])

  const [entry] = (await rig.service.sessions.ledger.entries()).filter(({ session }) => session === idle)
  expect(entry).toMatchObject({
    action: 'sleep',
    failure: null,
    reason: expect.stringContaining('no connection for'),
  })
  expect(entry!.freedBytes).toBeGreaterThan(2 ** 20)
  const outlooks = await rig.tundra.sessionMemory.outlooks([open!, pinned!, unmarked.id])
  expect(new Set(outlooks.map(({ decision }) => decision.kind === 'keep' && decision.reason))).toEqual(
    new Set([
      'its server has an open connection',
      'it is pinned',
      expect.stringContaining('is listening on'),
    ]),
  )
})

test('waking, pinning and unmarking start it, and closing frees its port', async ({
  installation,
  sandbox,
}) => {
  const [rig, port] = await Promise.all([startRig(installation), freePort()])
  const id = await rig.runMarked(serverOn(`127.0.0.1:${port}`))
  await rig.sleep(id)
  await rig.tundra.sessions.sleep(id)
  expect(await rig.tundra.sessions.liveWork([id], { programsOnly: true })).toEqual([])
  // From another process, which has no line to this service.
  await cliJson(sandbox, ['wake', id])
  await rig.sleep(id)
  await rig.tundra.sessions.pin(id, true)
  await rig.untilServing(id)
  await rig.tundra.sessions.pin(id, false)
  await rig.sleep(id)
  await rig.tundra.onDemand.unmark(id)
  await rig.untilServing(id)
  expect(await rig.summary(id)).not.toHaveProperty('onDemand')

  await rig.tundra.onDemand.mark(id)
  await rig.sleep(id)
  await rig.tundra.sessions.close(id)
  await expect.poll(() => listenersOn(installation, port)).toEqual([])
  expect([rig.notices, rig.service.duties.needed()]).toEqual([[], []])
})

test('a server that fails, or whose folder is gone, is tried once, and the user is told', async ({
  installation,
  sandbox,
}) => {
  const rig = await startRig(installation)
  const faults = [
    { name: 'fails', cause: () => writeHomeFile(sandbox, 'fails/broken', ''), code: 3 },
    { name: 'moves', cause: () => rmSync(join(sandbox.home, 'moves'), { recursive: true }), code: 1 },
  ]
  const runs = faults.map(async ({ name, cause, code }) => {
    const port = await freePort()
    writeHomeFile(sandbox, `${name}/.keep`, '')
    const id = await rig.runMarked(serverOn(`127.0.0.1:${port}`), name)
    await rig.sleep(id)
    cause()
    await expect(ask(port)).rejects.toThrow(/ECONNRESET|hang up/)
    const problem = `The server exited with code ${code} before it listened. Its terminal shows why.`
    await expect.poll(() => rig.summary(id)).toMatchObject({ state: 'exited', onDemand: { problem } })
    expect(rig.notices).toContainEqual(
      expect.objectContaining({ title: `The server in “node · ${name}” did not start`, detail: problem }),
    )
    await expect(ask(port)).rejects.toThrow('ECONNREFUSED')
    return id
  })
  const [, moved] = await Promise.all(runs)
  expect(
    screenOf(sandbox, moved!) || (await rig.tundra.output.readLines(moved!, 0, 20)).lines.join(),
  ).toContain('is gone')
  expect(rig.notices).toHaveLength(2)
})

test('the next service holds the ports again, says which was taken, and asks when the variables are gone', async ({
  installation,
  sandbox,
}) => {
  const first = await startRig(installation)
  const [free, taken] = await Promise.all([freePort(), freePort()])
  const ids = await Promise.all([free, taken].map((port) => first.runMarked(serverOn(`127.0.0.1:${port}`))))
  await Promise.all(ids.map(first.sleep))
  expect(first.service.duties.needed()).toEqual(['on-demand servers'])
  await first.service.dispose()
  const stranger = createServer().listen(taken, '127.0.0.1')
  await once(stranger, 'listening')

  const second = await startRig(installation)
  await expect
    .poll(() => second.notices)
    .toMatchObject([{ detail: expect.stringContaining(`port ${taken}: another program`) }])
  await second.tundra.sessions.wake(ids[1]!)
  await expect.poll(() => second.notices[1]?.detail).toContain(`Another program has taken port ${taken}`)
  stranger.close()
  // A request that is taken just before a handover is still answered.
  const socket = connect(free, '127.0.0.1')
  socket.write('GET /late HTTP/1.0\r\n\r\n')
  await once(socket, 'connect')
  const [answer] = await Promise.all([text(socket), second.service.dispose()])
  expect(answer).toContain('/late')

  const third = await startRig(installation)
  await third.sleep(ids[0]!)
  await third.service.dispose()
  sandbox.tmux('kill-server')
  const afterReboot = await startRig(installation)
  await expect
    .poll(() => afterReboot.notices.map(({ detail }) => detail).join())
    .toContain('Do you want to start it again?')
  expect(await listenersOn(installation, free)).toEqual([])
  expect(await afterReboot.summary(ids[0]!)).toMatchObject({ state: 'asleep' })
})

test('a port stays open while no service runs in a handover, and a connection in that time is served', async ({
  installation,
  sandbox,
}) => {
  const first = await startRig(installation)
  const [early, late] = await Promise.all([freePort(), freePort()])
  const ids = await Promise.all([early, late].map((port) => first.runMarked(serverOn(`127.0.0.1:${port}`))))
  await Promise.all(ids.map(first.sleep))
  first.service.duties.hasSuccessor = true
  await first.service.dispose()
  const keeper = await keeperPid(installation.local, sessionDir(sandbox.dataDir, ids[1]!))
  expect(await ask(early, '/between')).toMatchObject({ path: '/between' })

  const second = await startRig(installation)
  await expect.poll(() => isAlive(keeper!)).toBe(false)
  await expect.poll(() => listenersOn(installation, late)).toEqual(['127.0.0.1'])
  expect(await second.summary(ids[1]!)).toMatchObject({ state: 'asleep' })
  expect(await ask(late, '/after')).toMatchObject({ path: '/after' })

  // With no watcher to come, nobody would hold the port.
  await second.sleep(ids[1]!)
  sandbox.writeSettings({ keepWatchingAfterQuit: false })
  await second.service.dispose()
  await expect.poll(() => ask(late, '/alone').catch(String)).toMatchObject({ path: '/alone' })
  expect(second.notices).toEqual([])
})

test('the CLI marks a Python server with no app, and a killed watcher is followed by one that serves it', async ({
  installation,
  sandbox,
}) => {
  // This setting is about quitting, so a watcher that the command starts stays all the same.
  sandbox.writeSettings({ keepWatchingAfterQuit: false })
  const port = await freePort()
  writeHomeFile(sandbox, 'page.txt', 'hello')
  const python = ['/usr/bin/python3', '-m', 'http.server', String(port), '--bind', '127.0.0.1']
  const { id } = await cliJson(sandbox, ['run', '--wait', '0', '--', ...python])
  await expect.poll(() => listenersOn(installation, port)).toEqual(['127.0.0.1'])
  expect((await runCli(sandbox, ['on-demand', id])).stdout).toContain(
    `port ${port} runs this again, in ${sandbox.home}:\n  ${python.join(' ')}`,
  )

  const watchers = watchersOf(sandbox)
  expect(watchers).toHaveLength(1)

  const socket = connect(port, '127.0.0.1')
  await once(socket, 'connect')
  expect((await runCli(sandbox, ['sleep', id])).stderr).toContain('its server has an open connection')
  socket.resetAndDestroy()
  expect(await cliJson(sandbox, ['sleep', id])).toMatchObject({
    state: 'asleep',
    onDemand: { ports: [port] },
  })
  expect(await cliJson(sandbox, ['wait', id, '--for', 'quiet'])).toMatchObject({ state: 'asleep' })

  expect(watchersOf(sandbox)).toEqual(watchers)
  for (const pid of watchers) process.kill(pid, 'SIGKILL')
  await expect.poll(() => listenersOn(installation, port)).toEqual([])
  await cliJson(sandbox, ['on-demand', id])
  await expect.poll(() => listenersOn(installation, port)).toEqual(['127.0.0.1'])
  const pages = await Promise.all(Array.from({ length: 6 }, () => request(port, '/page.txt')))
  expect(pages).toEqual(Array(6).fill('hello'))
  expect(await cliJson(sandbox, ['on-demand', id, '--off'])).toMatchObject({
    state: 'running',
    onDemand: null,
  })
})
