import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect } from 'vitest'
import { CLI, test } from '../../core/testing/fixtures'
import type { Sandbox } from '../../core/testing/sandbox'
import { addSleepingSessions } from '../../core/testing/sleeping-sessions'
import { contains, overlaps } from '../../shared/geometry'
import type { CanvasNode, LayoutChange } from '../../shared/layout'
import { bundledFontCell, cellsIn } from '../../shared/cells'
import { workspaceSchema } from '../../shared/workspace'
import type { Service } from '../service'
import { connectClient, startService } from '../testing/test-client'

async function cli(sandbox: Sandbox, command: string, ...args: string[]) {
  const options = { env: sandbox.env, cwd: sandbox.home }
  const { stdout } = await promisify(execFile)(CLI[0]!, [CLI[1]!, command, '--json', ...args], options)
  return JSON.parse(stdout)
}

const startScript = async (sandbox: Sandbox): Promise<string> =>
  (await cli(sandbox, 'run', '--wait', '0', '--', 'sleep', '600')).id
const nodesOf = ({ workspaces }: Service) => Object.values(workspaces.layout.nodes)
const idsOf = (service: Service) => new Set(nodesOf(service).map(({ id }) => id))
const overlapping = (nodes: CanvasNode[]) => nodes.filter((a) => nodes.some((b) => a !== b && overlaps(a, b)))

test("with no client, scripts' terminals get places of their own, and leave after they end", async ({
  installation,
  sandbox,
}) => {
  const early = await startScript(sandbox)
  const service = await startService(installation)
  const ids = [early, ...(await Promise.all([startScript(sandbox), startScript(sandbox)]))]
  await expect.poll(() => idsOf(service)).toEqual(new Set(ids))
  expect(overlapping(nodesOf(service))).toEqual([])
  expect(cellsIn(nodesOf(service)[0]!, bundledFontCell(13))).toEqual({ cols: 100, rows: 30 })
  await service.workspaces.saved
  const stored = JSON.parse(readFileSync(join(sandbox.dataDir, 'workspaces/main.json'), 'utf8'))
  expect(stored.nodes).toMatchObject(ids.map(() => ({ kind: 'terminal', transient: true })))

  service.workspaces.patch({ nodes: { [early]: { transient: false } } })
  await Promise.all(ids.map((id) => service.sessions.end(id)))
  await expect.poll(() => idsOf(service)).toEqual(new Set([early]))
})

test('with several clients a terminal is placed once, where the user is looking', async ({
  installation,
  sandbox,
}) => {
  const service = await startService(installation)
  const [desk, phone] = [connectClient(service, { isFocused: () => true }), connectClient(service)]
  const heard = [desk, phone].map(({ tundra }) => {
    const changes: LayoutChange[] = []
    tundra.workspaces.onChanged((change) => changes.push(change))
    return changes
  })
  service.workspaces.save(
    workspaceSchema.parse({ id: 'b', name: 'B', createdAt: 9, camera: null, nodes: [] }),
  )
  const view = { x: 9000, y: -4000, width: 1400, height: 820 }
  const cell = { width: 9, height: 20 }
  desk.tundra.workspaces.reportView({ workspace: 'b', view, selected: [], cell })
  phone.tundra.workspaces.reportView({ workspace: 'main', view: { ...view, x: 0 }, selected: [], cell })

  const id = await startScript(sandbox)
  await expect.poll(() => nodesOf(service)).toMatchObject([{ id, workspace: 'b' }])
  const node = nodesOf(service)[0]!
  expect(contains(view, node)).toBe(true)
  expect(cellsIn(node, cell)).toEqual({ cols: 100, rows: 30 })
  await service.sessions.monitor.current('local')
  for (const changes of heard) expect(changes.filter(({ patch }) => patch.nodes?.[id])).toHaveLength(1)

  // This client had not heard of it yet, and chose the same place.
  const { x, y, workspace } = node
  const note = { kind: 'note', id: 'n', text: '', x, y, width: 200, height: 200, workspace } as const
  await phone.tundra.workspaces.patch({ nodes: { n: note } })
  await expect.poll(() => overlapping(nodesOf(service))).toEqual([])
  expect(service.workspaces.layout.nodes.n).toMatchObject({ x, y })
})

test('a session that a client will place is left to it while it is there, and a closed one does not come back', async ({
  installation,
}) => {
  const service = await startService(installation)
  const [leaving, staying] = [connectClient(service), connectClient(service)]
  const promised = await leaving.tundra.sessions.create({ placed: true })
  const passing = await staying.tundra.sessions.create({})
  await expect.poll(() => idsOf(service)).toEqual(new Set([passing.id]))

  const added: string[] = []
  staying.tundra.workspaces.onChanged(({ patch }) =>
    added.push(...Object.values(patch.nodes ?? {}).flatMap((change) => change?.id ?? [])),
  )
  await Promise.all([
    staying.tundra.sessions.close(passing.id),
    staying.tundra.workspaces.patch({ nodes: { [passing.id]: null } }),
  ])
  leaving.line.close()
  await expect.poll(() => nodesOf(service)).toMatchObject([{ id: promised.id, transient: false }])
  expect(added).toEqual([promised.id])

  await staying.tundra.sessions.send(promised.id, 'exit\r')
  await expect.poll(() => nodesOf(service)).toEqual([])
})

test('hundreds of sessions whose workspace was lost all get a place', async ({ installation, sandbox }) => {
  const ids = addSleepingSessions(sandbox, 300)
  const service = await startService(installation)
  await expect.poll(() => idsOf(service)).toEqual(new Set(ids))
  expect(overlapping(nodesOf(service))).toEqual([])
})

test('a terminal has one size, which a client that only watches does not change', async ({
  installation,
  sandbox,
}) => {
  const service = await startService(installation)
  const [desk, phone] = [connectClient(service), connectClient(service)]
  const { id } = await desk.tundra.sessions.create({ size: { cols: 90, rows: 20 } })
  const sizeInTmux = () =>
    sandbox.tmux('display', '-p', '-t', `=${id}:`, '#{pane_width}x#{pane_height}').trim()
  const view = { x: 0, y: 0, width: 300, height: 500 }
  phone.tundra.workspaces.reportView({
    workspace: 'main',
    view,
    selected: [id],
    cell: { width: 20, height: 40 },
  })
  const views = [desk, phone].map((client) => {
    client.show(id)
    return client.watch(id)
  })
  const sizesSeen = () => views.map(({ terminal }) => `${terminal.cols}x${terminal.rows}`)
  await phone.tundra.terminal.previews([id])
  await expect.poll(sizesSeen).toEqual(['90x20', '90x20'])
  expect(sizeInTmux()).toBe('90x20')

  await desk.tundra.terminal.resize(id, { cols: 120, rows: 40 })
  await expect.poll(sizesSeen).toEqual(['120x40', '120x40'])
  desk.line.close()
  phone.tundra.terminal.write(id, 'stty size\r')
  await expect.poll(views[1]!.text).toContain('40 120')
})
