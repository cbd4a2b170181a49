import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { overlaps } from '../src/shared/geometry'
import type { NodesPatch } from '../src/shared/layout'
import { type App, expect, test } from './support/app'

/** The page's stores do not know of this call, so to them it is another client's. */
const patchFromElsewhere = (app: App, nodes: NodesPatch) =>
  app.page.evaluate((patch) => window.tundra.workspaces.patch({ nodes: patch }), nodes)
const nodesInService = (app: App) =>
  app.page.evaluate(async () => (await window.tundra.workspaces.load()).workspaces[0]!.nodes)

test("another client's changes show at once, and spare the camera, a drag, a note and undo", async ({
  app,
}) => {
  const terminal = await app.open()
  const { page } = app
  const [camera, start] = [await app.camera(), await terminal.box()]

  await page.mouse.move(start.x + 300, start.y + 15)
  await page.mouse.down()
  await page.mouse.move(start.x + 340, start.y + 45, { steps: 3 })
  await patchFromElsewhere(app, { [terminal.id]: { x: 5000, color: 'pink' } })
  await expect(terminal.node).toHaveAttribute('data-color', 'pink')
  expect(await terminal.box()).toMatchObject({ x: start.x + 40, y: start.y + 30 })
  await page.mouse.move(start.x + 360, start.y + 45)
  await page.mouse.up()
  await expect.poll(() => nodesInService(app)).toMatchObject([{ x: 96, color: 'pink' }])
  await app.shortcut('Z')
  await expect.poll(() => nodesInService(app)).toMatchObject([{ x: 36, color: 'pink' }])
  expect(await app.camera()).toEqual(camera)

  await app.shortcut('N')
  await page.keyboard.type('half a')
  await expect.poll(async () => (await nodesInService(app))[1]).toMatchObject({ text: 'half a' })
  const { id } = (await nodesInService(app))[1]!
  await patchFromElsewhere(app, { [id]: null, [terminal.id]: { color: 'teal' } })
  await expect(terminal.node).toHaveAttribute('data-color', 'teal')
  await page.keyboard.type(' sentence')
  await page.reload()
  await expect(page.getByRole('group', { name: 'Note: half a sentence' })).toBeAttached()

  await page.getByRole('group', { name: 'Note: half a sentence' }).dblclick()
  await page.keyboard.type(' more')
  await app.quit()
  const stored = JSON.parse(readFileSync(join(app.sandbox.dataDir, 'workspaces/main.json'), 'utf8'))
  expect(stored.nodes[1].text).toBe('half a sentence more')
})

test('a window that only watches leaves the size that another client set, until its user types', async ({
  app,
}) => {
  const watched = await app.open()
  const used = await app.newTerminal()
  const colsOf = async (terminal: typeof used) => (await terminal.session()).cols
  await patchFromElsewhere(app, { [watched.id]: { width: 500 } })
  await app.page.evaluate((id) => window.tundra.terminal.resize(id, { cols: 50, rows: 20 }), watched.id)
  await app.page.reload()
  await expect(used.node.locator('textarea')).toBeFocused()

  // Any resize of the watched terminal would have been sent with this one, or before it.
  await patchFromElsewhere(app, { [used.id]: { width: 500 } })
  await expect.poll(async () => (await used.box()).width).toBe(500)
  await app.page.keyboard.type('x')
  await expect.poll(() => colsOf(used)).toBe(61)
  expect(await colsOf(watched)).toBe(50)
})

test("a script's terminal appears in view, clear of the others, at the size that the script gave it", async ({
  app,
}) => {
  const early = app.terminal((await app.cli('run', '--wait', '0', '--', 'sleep', '600')).id)
  await app.launch()
  await expect(app.terminals).toHaveCount(2)
  await app.pan(6000, 0)
  const camera = await app.camera()

  const late = app.terminal((await app.cli('run', '--wait', '0', '--', 'sleep', '600')).id)
  await expect(late.node).toBeInViewport({ ratio: 1 })
  expect(await app.camera()).toEqual(camera)
  const nodes = await nodesInService(app)
  expect(nodes.filter((a) => nodes.some((b) => a !== b && overlaps(a, b)))).toEqual([])
  for (const terminal of [early, late])
    expect(await terminal.session()).toMatchObject({ cols: 100, rows: 30 })
})
