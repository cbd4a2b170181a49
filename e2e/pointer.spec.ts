import { execFile, execFileSync } from 'node:child_process'
import { promisify } from 'node:util'
import type { Point } from '../src/shared/geometry'
import { type App, DISPLAY, expect, test } from './support/app'

/** Real input through the X server. Chromium pastes the primary selection for no other kind. */
async function realPointer({ electron, sandbox }: App) {
  const origin = await electron.evaluate(({ BrowserWindow }) =>
    BrowserWindow.getAllWindows()[0]!.getContentBounds(),
  )
  const xdotool = (...args: string[]) =>
    promisify(execFile)('xdotool', args, { env: { ...sandbox.env, ...DISPLAY } })
  const to = ({ x, y }: Point) => [
    'mousemove',
    ...[origin.x + x, origin.y + y].map((at) => String(Math.round(at))),
  ]
  return {
    xdotool,
    click: (at: Point, button: number) => xdotool(...to(at), 'click', String(button)),
    async drag(from: Point, by: Point, button: number) {
      await xdotool(...to(from), 'mousedown', String(button))
      for (const part of [0.5, 1]) await xdotool(...to({ x: from.x + by.x * part, y: from.y + by.y * part }))
      await xdotool('mouseup', String(button))
    },
  }
}

test('the middle button pans anywhere, and pastes only on a click in the terminal that has the keyboard', async ({
  app,
  sandbox,
}) => {
  test.skip(process.platform !== 'linux', 'Only X has a primary selection')
  const other = await app.open()
  const terminal = await app.newTerminal()
  const pointer = await realPointer(app)
  const env = { ...sandbox.env, ...DISPLAY }
  execFileSync('xclip', ['-selection', 'primary'], {
    env,
    input: 'PRIMARY',
    stdio: ['pipe', 'ignore', 'ignore'],
  })
  await expect(() =>
    expect(execFileSync('xclip', ['-o'], { env, encoding: 'utf8' })).toBe('PRIMARY'),
  ).toPass()

  for (const from of [() => ({ x: 300, y: 700 }), () => other.cell(10, 10), () => terminal.cell(10, 10)]) {
    const { y } = await app.camera()
    await pointer.drag(await from(), { x: 0, y: 20 }, 2)
    await expect.poll(async () => (await app.camera()).y).toBe(y + 20)
  }
  for (const at of [{ x: 300, y: 750 }, { x: 700, y: 15 }, await other.cell(10, 10)])
    await pointer.click(at, 2)
  await pointer.click(await terminal.cell(10, 10), 2)
  await terminal.expectText('PRIMARY')
  await app.page.keyboard.type('.')
  await terminal.expectText('PRIMARY.')
  expect([await terminal.text(), await other.text()]).toEqual(['$ PRIMARY.', '$'])

  const urls = await app.watchOpenedLinks()
  await terminal.run('; clear; echo localhost:$((5000+1)) localhost:$((5000+2))')
  await terminal.expectText('localhost:5002')
  await other.focus()
  await pointer.click(await terminal.cell(3, 0), 1)
  await expect(terminal.node).toHaveAttribute('data-focused')
  await pointer.xdotool('keydown', 'ctrl')
  await pointer.click(await terminal.cell(20, 0), 1).finally(() => pointer.xdotool('keyup', 'ctrl'))
  await expect.poll(urls).toEqual(['http://localhost:5002/'])
})

test('at 50% the wheel scrolls up to a terminal’s edges, and the scrollbar follows the pointer', async ({
  app,
}) => {
  const terminal = await app.open()
  const { page } = app
  await terminal.run('clear; seq 200')
  await terminal.expectText(/200\n\$$/)
  await app.zoomTo(0.5)
  const [camera, box] = [await app.camera(), await terminal.box()]
  for (const x of [box.x + 1.5, box.x + box.width - 1.5]) {
    const [top] = await terminal.rows()
    await page.mouse.move(x, box.y + box.height / 2)
    await page.mouse.wheel(0, -120)
    await expect.poll(async () => Number((await terminal.rows())[0])).toBeLessThan(Number(top))
  }

  const slider = async () => (await terminal.node.locator('.scrollbar.vertical .slider').boundingBox())!
  const before = await slider()
  await app.drag({ x: before.x + before.width - 0.5, y: before.y + before.height / 2 }, { x: 0, y: -100 })
  await expect.poll(async () => Math.abs(before.y - 100 - (await slider()).y)).toBeLessThan(3)
  expect([await app.camera(), await terminal.box()]).toEqual([camera, box])
})

test('no control covers the terminal in use, tidying leaves room for labels, and the menu has the theme', async ({
  app,
  sandbox,
}) => {
  sandbox.writeSettings({ theme: 'dark' })
  await app.open()
  const terminal = await app.newTerminal()
  const { page } = app
  const controls = [page.locator('.minimap'), page.locator('.zoom-controls')]
  const [{ x, y, width, height }, corner] = [await terminal.box(), (await controls[1]!.boundingBox())!]
  await app.pan(x + width - corner.x - corner.width, y + height - corner.y - corner.height)
  await terminal.focus()
  for (const control of controls) await expect(control).toBeHidden()
  await page.mouse.click(3, 300)
  for (const control of controls) await expect(control).toBeVisible()

  const groups = Array.from({ length: 9 }, (_, at) => ({
    id: `group-${at}`,
    kind: 'group',
    workspace: 'main',
    name: `Group ${at}`,
    x: 3000 + at * 1500,
    y: 0,
    width: 1400,
    height: 950,
  }))
  const nodes = Object.fromEntries(groups.map((group) => [group.id, group]))
  await page.evaluate((patch) => window.tundra.workspaces.patch(patch as never), { nodes })
  await expect(page.locator('.group-label')).toHaveCount(9)
  await page.getByRole('button', { name: 'Menu' }).click()
  await page.getByRole('menuitem', { name: 'Arrange' }).click()
  for (const menu of await page.getByRole('menu').all())
    await expect(menu).toHaveCSS('background-color', /^rgb\(\d\d, \d\d, \d\d\)$/)
  await page.getByRole('menuitem', { name: /^Tidy/ }).click()
  await expect.poll(async () => (await app.camera()).zoom).toBeLessThan(0.3)
  await app.settled()
  const covered = await page.evaluate(() => {
    const boxes = (selector: string) =>
      [...document.querySelectorAll(selector)].map((each) => each.getBoundingClientRect())
    return boxes('.group-label').filter((label) =>
      boxes('.node').some(
        (node) =>
          label.left < node.right &&
          node.left < label.right &&
          label.top < node.bottom &&
          node.top < label.bottom,
      ),
    ).length
  })
  expect(covered).toBe(0)
})
