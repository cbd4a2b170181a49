import { setTimeout } from 'node:timers/promises'
import { expect } from 'vitest'
import { screenOf, test } from '../core/testing/fixtures'
import { isAlive } from '../core/testing/sandbox'
import { connectClient, startService } from './testing/test-client'

test('two clients type, watch and move nodes; a stalled one slows nobody; with both gone a shell sleeps', async ({
  installation,
  sandbox,
}) => {
  const service = await startService(installation)
  const [desk, phone] = [connectClient(service), connectClient(service)]
  const { id, pid } = await desk.tundra.sessions.create({ placed: true })
  const [onDesk, onPhone] = [desk, phone].map((client) => {
    client.tundra.app.ready()
    client.show(id)
    return client.watch(id)
  })
  await expect.poll(onPhone!.text).toBe('$')

  desk.tundra.terminal.write(id, 'echo desk')
  phone.tundra.terminal.write(id, '+phone\r')
  for (const view of [onDesk!, onPhone!])
    await expect.poll(view.text).toBe('$ echo desk+phone\ndesk+phone\n$')
  expect(sandbox.tmux('list-clients').trim().split('\n')).toHaveLength(1)

  const layouts = await Promise.all([desk, phone].map(({ followLayout }) => followLayout()))
  const node = { id, kind: 'terminal', workspace: 'main', x: 0, y: 0, width: 650, height: 450 } as const
  await desk.tundra.workspaces.patch({ nodes: { [id]: node } })
  await Promise.all([
    desk.tundra.workspaces.patch({ nodes: { [id]: { x: 100 } } }),
    phone.tundra.workspaces.patch({ nodes: { [id]: { y: 200 } } }),
  ])
  for (const layout of layouts) expect(layout().nodes[id]).toMatchObject({ x: 100, y: 200 })

  onPhone!.seen.isStalled = true
  // 800 kB in all, in pieces that are too small and too far apart to count as a flood.
  for (let piece = 1; piece <= 40; piece++) {
    desk.tundra.terminal.write(id, `printf '%020000d\\nend%d\\n' 0 ${piece}\r`)
    await expect.poll(onDesk!.text).toContain(`end${piece}\n$`)
    await setTimeout(30)
  }
  expect(await onPhone!.text()).not.toContain('end40')
  // The desk had the program's own bytes long after the phone had stopped getting any.
  expect(onPhone!.seen.unacknowledged).toBeLessThan(600_000)
  expect(onDesk!.seen.bytes).toBeGreaterThan(onPhone!.seen.bytes + 100_000)
  onPhone!.catchUp()
  await expect.poll(onPhone!.text).toBe(await onDesk!.text())

  sandbox.writeSettings({ idleReapMinutes: 0.001 })
  desk.line.close()
  await expect.poll(() => service.settings.value.idleReapMinutes).toBe(0.001)
  expect(await service.requests.outlooks([id])).toMatchObject([{ decision: { reason: 'it is on screen' } }])
  phone.line.close()
  await expect.poll(() => service.sessions.monitor.get(id)?.summary.state, { timeout: 40_000 }).toBe('asleep')
  expect(isAlive(pid!)).toBe(false)
  await expect
    .poll(() => service.sessions.ledger.entries())
    .toMatchObject([{ session: id, action: 'sleep', failure: null }])
}, 120_000)

test('disposing delivers the keys that wait for a wake, leaves no client or timer, and lets another service start', async ({
  installation,
  sandbox,
}) => {
  const first = await startService(installation)
  const { tundra } = connectClient(first)
  const { id } = await tundra.sessions.create({})
  await tundra.sessions.sleep(id)
  for (const key of 'echo la$((6 * 7))\r') tundra.terminal.write(id, key)
  await first.dispose()

  await expect.poll(() => screenOf(sandbox, id)).toContain('la42')
  await expect.poll(() => sandbox.tmux('list-clients')).toBe('')
  await expect(tundra.sessions.list()).rejects.toThrow('closed')
  const second = connectClient(await startService(installation))
  await expect.poll(second.watch(id).text).toContain('la42')
})

test("a notice waits for a client with a screen, and a client's failure and search are its own", async ({
  installation,
}) => {
  const service = await startService(installation)
  const [command, page] = [connectClient(service), connectClient(service)]
  for (const title of ['old', 'new']) service.clients.notify({ key: 'disk', tone: 'info', title })
  page.tundra.app.ready()
  command.tundra.terminal.view('no such id', { hasContents: false })
  await expect.poll(() => command.notices).toMatchObject([{ title: 'The terminal could not be shown' }])
  expect(page.notices).toMatchObject([{ title: 'new' }])

  const { id } = await page.tundra.sessions.create({ command: ['sh', '-c', 'echo needle; exec cat'] })
  await expect.poll(async () => (await page.tundra.output.readLines(id, 0, 10)).lines).toContain('needle')
  const hits = [command, page].map(({ tundra }) => {
    const found: number[] = []
    tundra.output.onHits(({ searchId }) => found.push(searchId))
    return found
  })
  await Promise.all(
    [command, page].map(({ tundra }, searchId) =>
      tundra.output.search({ searchId, text: 'needle', regex: false, matchCase: true }),
    ),
  )
  expect(hits).toEqual([[0], [1]])
})
