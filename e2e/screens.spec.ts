import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from './support/app'

test('focus reports and Ctrl+Enter reach a program that asked for them, also after a reload', async ({
  app,
  sandbox,
}) => {
  const terminal = await app.open()
  const file = join(sandbox.home, 'keys')
  const keys = () => (existsSync(file) ? readFileSync(file, 'latin1') : '')
  await terminal.run(String.raw`stty raw -echo; printf '\033[?1004h\033[>1uon%s' $((6*7)); cat >keys`)
  await terminal.expectText('on42')
  await app.page.keyboard.press('Control+Enter')
  await expect.poll(keys).toMatch(/\x1b\[13;5u$/)

  await app.page.reload()
  await terminal.expectText('on42')
  await terminal.focus()
  await expect.poll(keys).toMatch(/\x1b\[I$/)
  await app.page.keyboard.press('Control+Enter')
  await expect.poll(keys).toMatch(/\x1b\[I\x1b\[13;5u$/)
  await terminal.node.locator('textarea').blur()
  await expect.poll(keys).toMatch(/5u\x1b\[O$/)
})

test('a prompt is clean after a program has died with its modes on, and edits an emoji', async ({ app }) => {
  const terminal = await app.open()
  await terminal.run(
    String.raw`printf '\033[?1003h\033[?1006h\033[?1004h\033[>1u\033[>4;2m'; echo on$((6*7))`,
  )
  await terminal.expectText(/on42\n\$$/)
  for (const column of [10, 20]) {
    const { x, y } = await terminal.cell(column, 10)
    await app.page.mouse.move(x, y)
  }
  await app.page.keyboard.insertText('echo ab🥲')
  await app.page.keyboard.press('Backspace')
  await app.page.keyboard.type('c')
  await app.page.keyboard.press('Control+Enter')
  await terminal.expectText(/on42\n\$ echo abc\nabc\n\$$/)
})

test('a copy is the same before and after a reload', async ({ app }) => {
  const terminal = await app.open()
  await terminal.run(String.raw`clear; printf 'long text\rhi\033[K\nspaces   \n%099d日本\n' 0`)
  const copy = async () => {
    await terminal.expectText(/日本\n\$$/)
    await app.drag(await terminal.cell(-0.4, 0), {
      x: 300,
      y: 3 * ((await terminal.cell(0, 1)).y - (await terminal.cell(0, 0)).y),
    })
    return terminal.node.locator('.xterm').evaluate((xterm) => {
      const clipboardData = new DataTransfer()
      xterm.dispatchEvent(new ClipboardEvent('copy', { clipboardData }))
      return clipboardData.getData('text/plain')
    })
  }
  const expected = `hi\nspaces\n${'0'.repeat(99)}日本`
  await expect.poll(copy).toBe(expected)
  await app.page.reload()
  await expect.poll(copy).toBe(expected)
})

test('a maximised terminal gets as many cells as its xterm has room for', async ({ app }) => {
  const terminal = await app.open()
  const before = await terminal.session()
  await terminal.node.getByRole('button', { name: /^Maximi/ }).click()
  await expect.poll(async () => (await terminal.session()).cols).toBeGreaterThan(before.cols)
  const { cols, rows } = await terminal.session()
  await expect.poll(async () => (await terminal.rows()).length).toBe(rows)
  const room = (await terminal.node.locator('.terminal-body > div').boundingBox())!
  const screen = (await terminal.node.locator('.xterm-screen').boundingBox())!
  const scrollbar = 14
  expect(Math.floor((room.width - scrollbar) / (screen.width / cols))).toBe(cols)
  expect(Math.floor(room.height / (screen.height / rows))).toBe(rows)
})
