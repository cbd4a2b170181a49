import { overlaps } from '../src/shared/geometry'
import { expect, test } from './support/app'

test('select, snap, tidy, colour, group and annotate, and undo each in one step', async ({ app }) => {
  const a = await app.open()
  const b = await app.newTerminal()
  const { page } = app
  await app.zoomTo(0.5)
  const layout = () => Promise.all([a.box(), b.box()])
  const start = await layout()
  const title = ({ x, y }: { x: number; y: number }) => ({ x: x + 120, y: y + 8 })

  // Three pixels out of line, it snaps back into line and shows a guide.
  await page.mouse.move(title(start[1]).x, title(start[1]).y)
  await page.mouse.down()
  await page.mouse.move(title(start[1]).x + 90, title(start[1]).y + 3, { steps: 6 })
  await expect(page.locator('.guide[data-axis=y]')).toBeAttached()
  await page.mouse.up()
  const apart = await layout()
  expect(apart[1]).toEqual({ ...start[1], x: start[1].x + 90 })

  await page.keyboard.down('Shift')
  await app.drag({ x: 100, y: 100 }, { x: 1000, y: 250 })
  await page.keyboard.up('Shift')
  await expect(page.locator('.node[data-selected]')).toHaveCount(2)
  await app.drag(title(start[0]), { x: 0, y: 50 })
  const lowered = await layout()
  expect(lowered.map(({ y }) => y)).toEqual(start.map(({ y }) => y + 50))
  await app.command('Tidy')
  await expect.poll(async () => (await b.box()).x).toBe(start[1].x)

  await app.command('Colour')
  await page.getByRole('option', { name: 'Teal' }).click()
  await expect(page.locator('.node[data-color=teal]')).toHaveCount(2)
  await app.shortcut('G')
  await page.keyboard.type('Backend\n')
  const label = page.getByRole('group', { name: 'Group: Backend' }).locator('.group-label')
  await expect(label).toHaveText(/Backend\d\.\d MB/)
  const labelBox = (await label.boundingBox())!
  await app.drag({ x: labelBox.x + 20, y: labelBox.y + 12 }, { x: 0, y: 40 })
  expect((await layout()).map(({ y }) => y)).toEqual(start.map(({ y }) => y + 90))

  await page.mouse.click(60, 700, { button: 'right' })
  await page.getByRole('menuitem', { name: 'New note' }).click()
  await page.getByRole('textbox', { name: 'Note text' }).pressSequentially('ship <b>it</b>')
  await page.keyboard.press('Escape')
  const note = page.getByRole('group', { name: /^Note/ })
  await expect(note).toHaveText('ship <b>it</b>')

  const undo = async (times = 1) => {
    for (let step = 0; step < times; step++) await app.shortcut('Z')
  }
  await undo(2)
  await expect(note).toHaveCount(0)
  await undo(5)
  await expect.poll(layout).toEqual(lowered)
  await expect(page.locator('.group-node, .node[data-color]')).toHaveCount(0)
  await undo()
  await expect.poll(layout).toEqual(apart)
  await undo()
  await expect.poll(layout).toEqual(start)
  for (let step = 0; step < 9; step++) await app.shortcut('Y')
  await expect(note).toHaveText('ship <b>it</b>')

  await app.zoomTo(0.1)
  expect((await label.boundingBox())!.height).toBeCloseTo(labelBox.height, 0)
  await label.getByRole('button', { name: 'Sleep group' }).click()
  await Promise.all([a.expectState('asleep'), b.expectState('asleep')])
})

test('tidying a selection covers none of the other terminals', async ({ app }) => {
  const left = await app.open()
  const middle = await app.newTerminal()
  await app.zoomTo(0.5)
  const last = await app.newTerminal()
  await left.node.locator('.terminal-name').click({ modifiers: ['Shift'] })
  await app.command('Tidy')
  await expect.poll(async () => (await last.box()).y - (await left.box()).y).toBe(0)
  await app.settled()
  const other = await middle.box()
  expect([await left.box(), await last.box()].filter((box) => overlaps(box, other))).toEqual([])
})

test('undoing a close brings the terminal back asleep, with its scrollback', async ({ app }) => {
  const terminal = await app.open()
  await terminal.run('mkdir here; cd here; seq 100')
  await terminal.expectText(/100\n\$$/)
  const box = await terminal.box()
  await app.shortcut('W')
  await expect(app.terminals).toHaveCount(0)

  await app.shortcut('Z')
  await terminal.expectState('asleep')
  await terminal.expectText(/99\n100/)
  expect(await terminal.box()).toEqual(box)
  await terminal.focus()
  expect((await terminal.scrollback()).slice(1, 3)).toEqual(['1', '2'])
  await app.page.keyboard.type('pwd\n')
  await terminal.expectText(/\/here\n\$$/)
})

test('the minimap shows states and steers, and the heat view tints by memory', async ({ app }) => {
  const cold = await app.open()
  const hot = await app.newTerminal()
  const { page } = app
  const minimap = page.getByRole('img', { name: 'Minimap' })
  const hasGreen = () =>
    minimap.evaluate((canvas: HTMLCanvasElement) => {
      const { data } = canvas.getContext('2d')!.getImageData(0, 0, canvas.width, canvas.height)
      return data.some((red, at) => at % 4 === 0 && data[at + 1]! - Math.max(red, data[at + 2]!) > 30)
    })
  expect(await hasGreen()).toBe(false)
  await hot.run(`python3 -c 'import time; x = b"x" * (200 << 20); print("ready"); time.sleep(600)'`)
  await hot.expectText(/^ready/m)
  await expect.poll(hasGreen).toBe(true)

  await page.getByRole('button', { name: 'Heat view' }).click()
  await expect(hot.node.locator('.title-bar')).toContainText(/2\d\d MB/)
  const tint = (terminal: typeof hot) =>
    terminal.node
      .locator('.terminal-frame')
      .evaluate((frame) => Number(getComputedStyle(frame).getPropertyValue('--heat')))
  expect([await tint(cold), await tint(hot)]).toEqual([0, expect.closeTo(0.7, 1)])

  await minimap.click({ position: { x: 20, y: 54 } })
  expect((await app.camera()).x).toBeGreaterThan(400)
})

test('the minimap fades over a terminal only when everything is in view', async ({ app }) => {
  await app.open()
  const { page } = app
  const minimap = page.getByRole('img', { name: 'Minimap' })
  const second = await app.newTerminal()
  await app.zoomTo(0.5)
  const { x, y, width, height } = await second.box()
  const map = (await minimap.boundingBox())!
  await app.pan(x + width - map.x - 40, y + height - map.y - 40)
  await expect(minimap).toHaveCSS('opacity', '0.15')

  await app.pan(-200, 0)
  await expect(minimap).toHaveCSS('opacity', '1')
})

test('focus moves by keys, a terminal maximises with a real resize, and typing is broadcast', async ({
  app,
}) => {
  const left = await app.open()
  const right = await app.newTerminal()
  const { page } = app
  const type = (line: string) => page.keyboard.type(`${line}\n`)
  await app.shortcut('ArrowLeft')
  await type('echo left$((1+1))')
  await left.expectText('left2')
  await app.shortcut('Semicolon')
  await type('echo right$((1+1))')
  await right.expectText('right2')

  const box = await right.box()
  await app.shortcut('Enter')
  await expect.poll(async () => (await right.rows()).length).toBeGreaterThan(35)
  await type('stty size')
  await right.expectText(/^4\d 17\d$/m)
  await expect(left.node).toBeHidden()
  await app.shortcut('Enter')
  await expect.poll(async () => (await right.rows()).length).toBe(24)
  expect(await right.box()).toEqual(box)

  await left.node.locator('.terminal-name').click({ modifiers: ['Shift'] })
  await app.shortcut('B')
  await expect(page.getByRole('status')).toContainText('goes to 2 terminals')
  await expect(page.getByText('Typing to 2')).toHaveCount(2)
  await type('echo both$((1+1))')
  await Promise.all([left.expectText('both2'), right.expectText('both2')])
  await page.getByRole('button', { name: 'Stop' }).click()
  await type('echo one$((1+1))')
  await right.expectText('one2')
  expect(await left.text()).not.toContain('one')
})

test('the keyboard follows the click, from a note to a terminal, which comes to the front', async ({
  app,
}) => {
  const back = await app.open()
  const front = await app.newTerminal()
  const { page } = app
  const { x, y } = await front.box()
  await app.drag({ x: x + 200, y: y + 15 }, { x: -350, y: 60 })
  await page.mouse.click(20, 600, { button: 'right' })
  await page.getByRole('menuitem', { name: 'New note' }).click()
  await page.getByRole('textbox', { name: 'Note text' }).pressSequentially('note')

  await back.focus()
  await page.keyboard.type('echo here$((1+1))\n')
  await back.expectText('here2')
  await expect(page.getByRole('group', { name: /^Note/ })).toHaveText('note')
  const covered = await back.cell(70, 20)
  const topmost = ({ x: left, y: top }: typeof covered) =>
    document.elementFromPoint(left, top)?.closest<HTMLElement>('.node')?.dataset.sessionId
  expect(await page.evaluate(topmost, covered)).toBe(back.id)

  // In a terminal, "Select all" means its text.
  await app.shortcut('A')
  await app.shortcut('C')
  await expect.poll(() => app.clipboard()).toContain('here2')
  await expect(page.locator('.node[data-selected]')).toHaveCount(1)
})
