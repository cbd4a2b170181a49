import { spawn } from 'node:child_process'
import { once } from 'node:events'
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { connect, createServer } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { type Installation, openInstallation } from '../../core/installation'
import { takeLock, tryLock } from '../../core/service/lock'
import { askService, readLines, ServiceClient, socketPath } from '../../core/service/socket'
import { ensureService, withService } from '../../core/service/start-watcher'
import { cliJson, runCli, spawnCli } from '../../core/testing/cli'
import { CLI, screenOf, test } from '../../core/testing/fixtures'
import { isAlive, type Sandbox } from '../../core/testing/sandbox'
import { countControlClients, watchersOf } from '../../core/testing/watcher'
import { connectClient } from '../testing/test-client'
import { handOverToWatcher, holdService } from './hold-service'
import { notificationCommand } from './notifications'

const SLOW = { timeout: 40_000 }

/** Takes the service as a launch of the app does. */
async function launch(installation: Installation) {
  const held = holdService(installation, { role: 'app', release: await takeLock(installation, 'app') })
  onTestFinished(() => held.letGo())
  return { ...held, ...connectClient(held.service), quit: () => handOverToWatcher(installation, held) }
}

const statusOf = ({ dataDir }: { dataDir: string }) => askService(dataDir, 'status')
const roleOf = async (sandbox: Sandbox) => (await statusOf(sandbox))?.role

async function untilAttached(sandbox: Sandbox, role: string) {
  await expect.poll(() => roleOf(sandbox), SLOW).toBe(role)
  await expect.poll(() => sandbox.tmux('list-clients'), SLOW).not.toBe('')
  return (await statusOf(sandbox))!.pid
}

test('after a quit the watcher lets a shell sleep and leaves, and the next launch says so', async ({
  installation,
  sandbox,
}) => {
  const first = await launch(installation)
  await first.service.start()
  const { id, pid } = await first.tundra.sessions.create({ placed: true })
  first.service.clients.notify({ tone: 'warning', title: 'Never seen' })
  sandbox.tmux('send-keys', '-t', `=${id}:`, "printf '\\a'", 'Enter')
  await expect.poll(() => first.service.attention.items).toMatchObject([{ id, kind: 'bell' }])
  await first.quit()
  const watcher = await untilAttached(sandbox, 'watcher')

  sandbox.writeSettings({ idleReapMinutes: 0.001 })
  await expect.poll(() => isAlive(watcher), SLOW).toBe(false)
  expect(isAlive(pid!)).toBe(false)

  const second = await launch(installation)
  await second.service.start()
  second.tundra.app.ready()
  await expect
    .poll(() => second.notices)
    .toMatchObject([
      { title: 'Never seen' },
      { title: 'While Tundra was closed', detail: expect.stringContaining('1 terminal went to sleep') },
    ])
  expect(await second.tundra.attention.list()).toMatchObject([{ id, kind: 'bell' }])
  await second.quit()
  expect(watchersOf(sandbox)).toEqual([])
}, 120_000)

test('handovers in every direction lose no key and no output, and tmux never has a second control client', async ({
  installation,
  sandbox,
}) => {
  const first = await launch(installation)
  await first.service.start()
  const { id } = await first.tundra.sessions.create({
    command: ['sh', '-c', 'stty -echo; echo go; exec cat'],
  })
  await expect.poll(() => screenOf(sandbox, id)).toBe('go')
  const counts = countControlClients(sandbox)

  // It types without waiting for answers, and sends again only what a closed connection has refused.
  const typing = { lines: 0, isOn: true, failures: [] as string[] }
  const typist = (async () => {
    while (typing.isOn) {
      const client = await ServiceClient.connect(sandbox.dataDir).catch(() => null)
      const isReady = (await client?.call('app.connect').catch(() => null))?.ok
      const calls: Promise<unknown>[] = []
      do {
        if (isReady && client?.socket.writable) {
          const written = client.call('terminal.write', id, `${++typing.lines}\r`)
          calls.push(written.catch((error: Error) => typing.failures.push(error.message)))
        }
        await new Promise((resolve) => setTimeout(resolve, 20))
      } while (isReady && client?.socket.writable && typing.isOn)
      await Promise.all(calls)
      client?.close()
    }
  })()
  async function typesInto(role: string) {
    await untilAttached(sandbox, role)
    const before = typing.lines
    await expect.poll(() => typing.lines).toBeGreaterThan(before + 3)
  }

  await typesInto('app')
  await first.quit()
  await typesInto('watcher')
  const serve = spawnCli(sandbox, ['serve'])
  await typesInto('serve')
  expect((await runCli(sandbox, ['serve'])).stderr).toContain(`already running for ${sandbox.dataDir}`)
  const second = await launch(installation)
  await second.service.start()
  await typesInto('app')
  await second.quit()
  await typesInto('serve')
  await expect.poll(() => watchersOf(sandbox)).toEqual([])
  typing.isOn = false
  await typist
  serve.kill('SIGINT')
  expect(await once(serve, 'exit')).toEqual([0, null])

  expect(typing.failures).toEqual([])
  const typed = ['go', ...Array.from({ length: typing.lines }, (_, at) => String(at + 1))]
  await expect.poll(() => screenOf(sandbox, id).split('\n')).toEqual(typed)
  const logged = await cliJson(sandbox, ['read', id, '--offset', '0', '--length', '100000'])
  expect(logged.lines.filter(Boolean)).toEqual(typed)
  expect(counts().length).toBeGreaterThanOrEqual(4)
  expect(new Set(counts())).toEqual(new Set([1]))
}, 180_000)

test('racing commands start one watcher, whose lock a SIGKILL frees, and `kill --all` leaves nothing', async ({
  installation,
  sandbox,
}) => {
  await cliJson(sandbox, ['run', '--', 'sleep', '1000'])
  const pids = await Promise.all(
    [1, 2, 3].map(() => withService(installation, async (service) => (await service.call('status')).pid)),
  )
  expect(new Set(pids).size).toBe(1)
  await expect.poll(() => watchersOf(sandbox), SLOW).toEqual([pids[0]])
  expect(await tryLock(installation)).toBeNull()
  expect(statSync(socketPath(sandbox.dataDir)).mode & 0o777).toBe(0o600)

  process.kill(pids[0]!, 'SIGKILL')
  const { pid } = await withService(installation, (service) => service.call('status'))
  expect(pid).not.toBe(pids[0])
  expect((await runCli(sandbox, ['doctor'])).stdout).toContain(`the watcher (pid ${pid}, Tundra`)

  await cliJson(sandbox, ['kill', '--all'])
  await expect.poll(() => sandbox.processes()).toEqual([])
}, 120_000)

test('a duty keeps the watcher, and what it releases reaches the next service once', async ({
  installation,
  sandbox,
}) => {
  const taken: unknown[] = []
  async function launchWithDuty() {
    const app = await launch(installation)
    const duty = {
      isNeeded: () => false,
      takeUp: (carried: unknown) => taken.push(carried),
      release: () => taken.length,
    }
    app.service.duties.add('port', duty)
    app.service.duties.add('broken', {
      isNeeded: () => false,
      release: () => Promise.reject(new Error('no')),
    })
    return app
  }
  for (const isStarted of [true, false, true]) {
    const app = await launchWithDuty()
    if (isStarted) await Promise.all([app.service.start(), app.service.start()])
    await app.quit()
  }
  expect(taken).toEqual([undefined, 1])
  expect(watchersOf(sandbox)).toEqual([])
})

test('the socket works in a data dir with a long path, and bad input ends only its own connection', async ({
  sandbox,
}) => {
  const dataDir = join(sandbox.root, 'long-'.repeat(40))
  mkdirSync(dataDir)
  await launch(openInstallation(CLI, { ...sandbox.env, TUNDRA_HOME: dataDir }))
  expect(await statusOf({ dataDir })).toMatchObject({ role: 'app', protocol: 1, pid: process.pid })
  expect(readdirSync(dataDir)).toContain('service')

  const installation = openInstallation(CLI, sandbox.env)
  await launch(installation)
  const client = await ensureService(installation)
  await once(connect(socketPath(sandbox.dataDir)).end('not json\n').resume(), 'close')
  await expect(client.call('sessions.nothing' as 'sessions.list')).rejects.toThrow('no call named')
  expect(await client.call('stop')).toMatchObject({ role: 'app' })
  expect(await client.call('sessions.list')).toEqual([])
  client.close()
})

test('a command replaces a watcher of another release, and keeps away from an app that knows no lock', async ({
  installation,
  sandbox,
}) => {
  const release = (await tryLock(installation))!
  const status = { protocol: 0, role: 'watcher', pid: 2, version: '0.0.1' }
  const earlier = createServer((socket) =>
    readLines(socket, (line) => {
      const { id, call } = JSON.parse(line)
      socket.write(`${JSON.stringify({ id, ok: true, value: status })}\n`)
      if (call !== 'handOver' || !earlier.listening) return
      earlier.close()
      release()
    }),
  ).listen(socketPath(sandbox.dataDir))
  const client = await ensureService(installation)
  const { pid, protocol } = await client.call('status')
  expect(protocol).toBe(1)

  // Electron's lock is all that such an app shows of itself.
  const app = spawn('sleep', ['1000'], { argv0: 'electron', env: sandbox.env })
  symlinkSync(`host-${app.pid}`, join(sandbox.dataDir, 'electron/SingletonLock'))
  await expect.poll(() => isAlive(pid)).toBe(false)
  await runCli(sandbox, ['serve', '--watcher'])
  expect(sandbox.tmux('list-clients')).toBe('')
})

test("`tundra serve` in one of the terminals is not that session's memory, and tells the desktop of a question", async ({
  installation,
  sandbox,
}) => {
  const [bin, told] = [join(sandbox.root, 'bin'), join(sandbox.root, 'told')]
  mkdirSync(bin)
  for (const name of ['notify-send', 'osascript'])
    writeFileSync(join(bin, name), `#!/bin/sh\necho "$*" >>${told}\n`, { mode: 0o755 })
  const serve = ['sh', '-c', `PATH=${bin}:$PATH tundra serve; exit`]
  const { id } = await cliJson(sandbox, ['run', '--wait', '0', '--', ...serve])
  const pid = await untilAttached(sandbox, 'serve')
  const [{ processes, ...session }] = (await cliJson(sandbox, ['mem'])).sessions
  expect(session.id).toBe(id)
  expect(processes).not.toContainEqual(expect.objectContaining({ pid }))

  await withService(installation, async (service) => {
    expect(await service.call('sessionMemory.measure')).toMatchObject({
      app: { processes: expect.arrayContaining([expect.objectContaining({ pid })]) },
    })
    const asker = await service.call('sessions.create', { placed: true })
    await service.call('terminal.write', asker.id, "read -p 'Remove <all>? [y/N] '\r")
    await expect.poll(() => existsSync(told) && readFileSync(told, 'utf8')).toMatch(/Remove (&lt;|<)all>\?/)
  })
})

test("a notification's texts are only ever arguments", () => {
  expect(notificationCommand('linux', '-t', '<b>\\n').slice(-3)).toEqual(['--', '-t', '&lt;b>\\\\n'])
  expect(notificationCommand('darwin', '-e', '" & beep').slice(-3)).toEqual(['--', '-e', '" & beep'])
})

test('a watcher that a terminal started outlives it, and with watching turned off stays only for a limit', async ({
  sandbox,
}) => {
  sandbox.writeSettings({ keepWatchingAfterQuit: false })
  await cliJson(sandbox, ['run', '--name', 'job', '--wait', '0', '--', 'sleep', '1000'])
  const script = 'tundra limit job 4000; echo done; exec sleep 1000'
  const { id } = await cliJson(sandbox, ['run', '--wait', '0', '--', 'sh', '-c', script])
  await expect.poll(() => screenOf(sandbox, id), SLOW).toContain('done')
  const pid = await untilAttached(sandbox, 'watcher')
  await cliJson(sandbox, ['kill', id])
  expect(await statusOf(sandbox)).toMatchObject({ role: 'watcher', pid })

  await cliJson(sandbox, ['limit', 'job', 'off'])
  await expect.poll(() => isAlive(pid), SLOW).toBe(false)
})
