import { isAlive } from '../src/core/testing/sandbox'
import { type App, expect, test } from './support/app'

async function expectNoOverlap(app: App) {
  const boxes = await Promise.all((await app.terminalIds()).map((id) => app.terminal(id).box()))
  const pairs = boxes.flatMap((a, at) => boxes.slice(0, at).map((b) => [a, b] as const))
  const overlapping = pairs.filter(
    ([a, b]) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height,
  )
  expect(overlapping).toEqual([])
}

/** How many different colours the map has painted inside a terminal's box. */
async function coloursOnMap(app: App, id: string) {
  const box = await app.terminal(id).box()
  return app.page.locator('canvas.map').evaluate((canvas: HTMLCanvasElement, { x, y, width, height }) => {
    const top = y - canvas.getBoundingClientRect().top
    const { data } = canvas.getContext('2d')!.getImageData(x + 4, top + height * 0.3, width - 8, height * 0.6)
    return new Set(new Uint32Array(data.buffer)).size
  }, box)
}

test('terminals come by button, shortcut, double-click and menu, never on top of each other', async ({
  app,
}) => {
  await app.open()
  const { page } = app
  await expect(page.getByRole('group', { name: 'Terminal: bash · ~' })).toBeVisible()
  await expect(page.getByText('Double-click the canvas for a terminal')).toBeVisible()
  await app.newTerminal()
  const typedAhead = await app.newTerminal(async () => {
    await app.shortcut('T')
    await page.keyboard.type('echo early$((1+1))\n')
  })
  await typedAhead.expectText('early2')

  await app.zoomTo(0.5)
  const clicked = await app.newTerminal(() => page.mouse.dblclick(20, 60))
  expect(await clicked.box()).toMatchObject({ x: expect.closeTo(20, -1), y: expect.closeTo(60, -1) })
  await app.newTerminal(async () => {
    await page.mouse.click(10, 50, { button: 'right' })
    await page.getByRole('menuitem', { name: 'New terminal' }).click()
  })
  await expectNoOverlap(app)
})

test('a terminal is dragged, resized, renamed and closed', async ({ app }) => {
  const terminal = await app.open()
  const { page } = app
  const start = await terminal.box()
  await app.drag({ x: start.x + 200, y: start.y + 15 }, { x: 150, y: 90 })
  expect(await terminal.box()).toEqual({ ...start, x: start.x + 150, y: start.y + 90 })
  await app.drag({ x: start.x + 150, y: start.y + 300 }, { x: -78, y: 0 })
  expect(await terminal.box()).toMatchObject({ x: start.x + 72, width: start.width + 78 })
  await expect.poll(async () => (await terminal.session()).cols).toBe(90)

  await terminal.node.locator('.terminal-name').dblclick()
  await terminal.run('build')
  await expect(terminal.node).toHaveAccessibleName('Terminal: build')
  // A half-typed line must not hide the job behind it.
  await terminal.run('sleep 600 &')
  await page.keyboard.type('draft')
  await terminal.expectText(/\[1\] \d+[^]*draft/)

  const { pid } = await terminal.session()
  await page.getByRole('button', { name: 'Close terminal' }).click()
  const question = page.getByRole('alertdialog')
  await expect(question).toContainText('sleep')
  await question.getByRole('button', { name: 'Cancel' }).click()
  expect(isAlive(pid!)).toBe(true)
  await app.shortcut('W')
  await question.getByRole('button', { name: 'Close terminal' }).click()
  await expect(app.terminals).toHaveCount(0)
  await expect.poll(() => isAlive(pid!)).toBe(false)

  // An idle shell closes without a question, and so does leaving it.
  await app.newTerminal()
  await app.shortcut('W')
  await expect(app.terminals).toHaveCount(0)
  await app.newTerminal()
  await page.keyboard.press('Control+d')
  await expect(app.terminals).toHaveCount(0)
})

test('the camera follows mouse, trackpad and keys, and a gesture keeps its owner', async ({ app }) => {
  const terminal = await app.open()
  const { mouse, keyboard } = app.page
  await terminal.run('seq 200')
  await terminal.expectText(/200\n\$$/)

  // Over the focused terminal the wheel scrolls it.
  await mouse.move(300, 300)
  await mouse.wheel(0, -300)
  await expect.poll(() => terminal.text()).not.toContain('200')
  expect(await app.camera()).toEqual({ x: 0, y: 0, zoom: 1 })

  // A swipe that starts on the ground goes on panning when the terminal comes under the pointer.
  await app.page.waitForTimeout(300)
  await mouse.move(300, 600)
  await Promise.all(Array.from({ length: 10 }, () => mouse.wheel(0, -25)))
  await expect.poll(() => app.camera()).toEqual({ x: 0, y: 250, zoom: 1 })

  // A pinch zooms around the pointer, over a terminal too, within the limits.
  await keyboard.down('Control')
  for (let step = 0; step < 6; step++) await mouse.wheel(0, -100)
  await expect.poll(() => app.camera()).toEqual({ x: -300, y: expect.closeTo(-62, 0), zoom: 2 })
  for (let step = 0; step < 20; step++) await mouse.wheel(0, 100)
  await keyboard.up('Control')
  await expect.poll(async () => (await app.camera()).zoom).toBeCloseTo(0.05)

  await app.page.getByRole('button', { name: 'Zoom to fit' }).click()
  await app.settled()
  const fitted = await app.camera()
  expect(fitted.zoom).toBe(1)
  await expect(terminal.node).toBeInViewport({ ratio: 1 })

  await app.drag({ x: 20, y: 100 }, { x: 70, y: 40 })
  expect(await app.camera()).toEqual({ zoom: 1, x: fitted.x + 70, y: fitted.y + 40 })
  await app.shortcut('Alt+ArrowRight')
  await expect.poll(async () => (await app.camera()).x).toBe(fitted.x + 70 - 160)
})

test('detail follows the zoom, and the theme follows the system', async ({ app, sandbox }) => {
  const terminal = await app.open()
  await terminal.run(
    String.raw`for i in $(seq 20); do printf '\e[3%dm%s\n' $((i%7)) "$(seq -s ' ' 25)"; done`,
  )
  await app.shortcut('L')

  await app.zoomTo(0.35)
  await expect(terminal.node).toHaveAttribute('data-detail', 'preview')
  await expect(app.page.locator('.xterm')).toHaveCount(0)
  await expect.poll(() => coloursOnMap(app, terminal.id)).toBeGreaterThan(50)

  // A preview keeps up with its terminal.
  await app.cli('send', terminal.id, 'clear')
  await expect.poll(() => coloursOnMap(app, terminal.id)).toBe(1)

  await app.zoomTo(0.15)
  await expect(terminal.node).toHaveAttribute('data-detail', 'card')
  await expect.poll(() => coloursOnMap(app, terminal.id)).toBeGreaterThan(10)
  await terminal.node.dblclick()
  await expect(terminal.node).toHaveAttribute('data-detail', 'live')
  await app.page.keyboard.type('echo here$((1+1))\n')
  await terminal.expectText('here2')

  const body = terminal.node.locator('.terminal-body')
  await app.page.emulateMedia({ colorScheme: 'dark' })
  await expect(body).toHaveCSS('background-color', 'rgb(19, 21, 25)')
  await app.page.emulateMedia({ colorScheme: 'light' })
  await expect(body).toHaveCSS('background-color', 'rgb(255, 255, 255)')
  sandbox.writeSettings({ theme: 'dark' })
  await expect(body).toHaveCSS('background-color', 'rgb(19, 21, 25)')
  await terminal.run(String.raw`printf '\e]11;?\a'; read -rsd $'\a' reply; echo "${'${reply#*;}'}"`)
  await terminal.expectText('rgb:1313/1515/1919')
})
