import { execFileSync } from 'node:child_process'
import { expect, onTestFinished, vi } from 'vitest'
import { openInstallation } from '../../core/installation'
import { parseLsofListeners } from '../../core/on-demand/listeners'
import { readSockets } from '../../core/on-demand/sockets'
import { CLI, test } from '../../core/testing/fixtures'
import { startSshd } from '../../core/testing/sshd'
import { connectClient, startService } from '../testing/test-client'
import { nameFor } from './captions'

const PATIENCE = { timeout: 20_000 }
const SERVER = `require("http").createServer((_, out) => out.setHeader("connection", "close").end("served")).listen(0, "127.0.0.1")`
const textAt = async (url: string) => (await fetch(url)).text()

test('each terminal has its own branch and ports, which no process is started to read', async ({
  installation,
  sandbox,
}) => {
  execFileSync('git', ['init', '-qb', 'trunk'], { cwd: sandbox.home, env: sandbox.env })
  const service = await startService(installation)
  const { tundra } = connectClient(service)
  const { id } = await tundra.sessions.create({ cwd: sandbox.home })
  const { id: other } = await tundra.sessions.create({ cwd: '/' })
  const read = () => tundra.captions.read([id, other])
  await service.sessions.send(id, `'${process.execPath}' -e '${SERVER}' &\r`)
  await expect.poll(read, PATIENCE).toEqual({
    [id]: { branch: 'trunk', ports: [expect.any(Number)] },
    [other]: { branch: null, ports: [] },
  })

  const run = vi.spyOn(installation.local, 'run')
  const port = (await read())[id]!.ports[0]!
  // macOS has no /proc, so there `ps` and `lsof` run once for all terminals.
  expect(run.mock.calls.length).toBeLessThanOrEqual(process.platform === 'linux' ? 0 : 2)
  const url = await tundra.captions.portUrl(id, port)
  expect([url, await textAt(url)]).toEqual([`http://localhost:${port}/`, 'served'])
  await expect(tundra.captions.portUrl(id, 70_000)).rejects.toThrow('65535')

  await service.sessions.send(id, 'kill %1; git checkout -qb next\r')
  await expect.poll(read, PATIENCE).toMatchObject({ [id]: { branch: 'next', ports: [] } })
})

test('a remote port is forwarded, comes back with the link, and goes with its terminal', async ({
  sandbox,
}) => {
  const sshd = await startSshd(sandbox)
  onTestFinished(() => sshd.stop())
  execFileSync('git', ['init', '-qb', 'far'], { cwd: sshd.home, env: sandbox.env })
  const installation = openInstallation(CLI, sandbox.env)
  const service = await startService(installation)
  const { tundra } = connectClient(service)
  const start = () =>
    tundra.sessions.create({ host: 'box', placed: true, command: [process.execPath, '-e', SERVER] })
  const [{ id }, { id: other }] = [await start(), await start()]
  const read = async () => (await tundra.captions.read([id]))[id]
  await expect.poll(read, PATIENCE).toEqual({ branch: 'far', ports: [expect.any(Number)] })
  const port = (await read())!.ports[0]!
  const listening = async () =>
    (await readSockets(installation.local)).flatMap(({ state, local }) =>
      state === 'listening' ? `${local.address}:${local.port}` : [],
    )

  // The host is this machine, so the server's own number is taken here.
  const url = await tundra.captions.portUrl(id, port)
  const forwarded = `127.0.0.1:${new URL(url).port}`
  expect(url).not.toContain(`:${port}/`)
  expect(await textAt(url)).toBe('served')
  expect(await listening()).toContain(forwarded)
  expect(await tundra.captions.portUrl(id, port)).toBe(url)

  sshd.cut()
  await expect.poll(() => service.sessions.monitor.get(id)?.outage, PATIENCE).toBeDefined()
  expect(await read()).toBeUndefined()
  await expect(tundra.captions.portUrl(id, port)).rejects.toThrow('box is not connected')
  sshd.restore()
  await tundra.remote.connect('box')
  await expect.poll(() => textAt(url), PATIENCE).toBe('served')

  await tundra.sessions.close(id)
  await expect.poll(listening, PATIENCE).not.toContain(forwarded)
  expect(await tundra.captions.portUrl(other, port)).toBe(`http://localhost:${port}/`)
  expect(await listening()).toContain(`127.0.0.1:${port}`)
  await service.dispose()
  expect(await listening()).not.toContain(`127.0.0.1:${port}`)
})

test('a server that localhost does not reach is called by its address', () => {
  const listed = parseLsofListeners(
    'p7\nf3\nn*:80\nf4\nn[::1]:81\np8\nf3\nn127.0.0.2:82\nf4\nn[fd00::1]:83\n',
  )
  const all = [...listed.get(7)!, ...listed.get(8)!]
  expect(all.map(({ port }) => `${nameFor(all, port)}:${port}`)).toEqual([
    'localhost:80',
    'localhost:81',
    '127.0.0.2:82',
    '[fd00::1]:83',
  ])
})
