import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type App, expect, test } from './support/app'
import type { Terminal } from './support/terminal'

const settingsOf = (app: App) => app.page.evaluate(() => window.tundra.settings.get())

/** How many columns from the screen's left edge the `|` in a row is drawn. */
async function columnOfBar(terminal: Terminal, row: number) {
  const left = await terminal.node
    .locator('.xterm-rows > div')
    .nth(row)
    .evaluate((line) => {
      const texts = document.createTreeWalker(line, NodeFilter.SHOW_TEXT)
      while (texts.nextNode() && !texts.currentNode.textContent!.includes('|'));
      const range = new Range()
      range.setStart(texts.currentNode, texts.currentNode.textContent!.indexOf('|'))
      range.setEnd(texts.currentNode, range.startOffset + 1)
      return (range.getBoundingClientRect().left - line.getBoundingClientRect().left) / line.clientWidth
    })
  return left * (await terminal.session()).cols
}

/** How many pixels of the map, where previews are drawn, are clearly magenta and clearly green. */
const colorsOnMap = (app: App) =>
  app.page
    .locator('canvas')
    .first()
    .evaluate((map: HTMLCanvasElement) => {
      const { data } = map.getContext('2d')!.getImageData(0, 0, map.width, map.height)
      const counts = { magenta: 0, green: 0 }
      for (let at = 0; at < data.length; at += 4) {
        if (data[at]! > 150 && data[at + 1]! < 40 && data[at + 2]! > 150) counts.magenta++
        if (data[at]! < 40 && data[at + 1]! > 200 && data[at + 2]! < 40) counts.green++
      }
      return counts
    })

const symbolFont = (app: App) =>
  app.page.evaluate(() => [...document.fonts].find(({ family }) => family.includes('Nerd'))!.status)

test('a scheme is previewed, chosen and imported, and programs are told its colours', async ({
  app,
  sandbox,
}) => {
  sandbox.writeSettings({ theme: 'dark', lightScheme: 'Solarised' })
  const terminal = await app.open()
  const { page } = app
  const body = terminal.node.locator('.terminal-body')
  await expect(page.getByRole('alert')).toContainText('There is no colour scheme “Solarised”')

  await app.command('Choose a colour scheme')
  await page.getByRole('combobox', { name: 'Colour schemes' }).fill('nord')
  await expect(body).toHaveCSS('background-color', 'rgb(46, 52, 64)')
  await page.keyboard.press('Escape')
  await expect(body).toHaveCSS('background-color', 'rgb(19, 21, 25)')
  await app.command('Choose a colour scheme')
  await page.getByRole('combobox', { name: 'Colour schemes' }).fill('dracula')
  await page.keyboard.press('Enter')
  await expect.poll(() => settingsOf(app)).toMatchObject({ darkScheme: 'Dracula' })
  await expect(terminal.node.locator('.xterm-rows')).toHaveCSS('color', 'rgb(248, 248, 242)')

  const file = join(sandbox.home, 'Paper')
  await app.chooseFile(file)
  writeFileSync(file, 'background = #fafa')
  await app.command('Import a colour scheme')
  await expect(page.getByRole('alert').last()).toContainText('Paper cannot be used: "#fafa" on line 1')
  const color = (name: string, value: number) =>
    `<key>${name} Color</key><dict>${['Red', 'Green', 'Blue'].map((part) => `<key>${part} Component</key><real>${value}</real>`).join('')}</dict>`
  writeFileSync(
    file,
    `<plist><dict>${color('Background', 0.8)}${color('Foreground', 0.2)}${color('Ansi 1', 0.4)}</dict></plist>`,
  )
  await app.command('Import a colour scheme')
  await expect.poll(() => settingsOf(app)).toMatchObject({ darkScheme: 'Dracula', lightScheme: 'Paper' })
  await expect(page.getByText('There is no colour scheme')).toHaveCount(0)

  // A workspace's own choice counts too, in a terminal that starts afterwards.
  await page.getByRole('button', { name: 'Settings', exact: true }).click()
  await page.getByRole('tab', { name: /^Only in/ }).click()
  await page.getByRole('combobox', { name: 'Theme' }).selectOption('light')
  await page.keyboard.press('Escape')
  await expect(body).toHaveCSS('background-color', 'rgb(204, 204, 204)')
  const second = await app.newTerminal()
  await second.run(
    String.raw`stty -echo; clear; for q in 10 11 12 '4;1'; do printf "\e]$q;?\a"; read -rd $'\a' reply; echo "${'${reply#*]}'}"; done`,
  )
  await second.expectText(
    '10;rgb:3333/3333/3333\n11;rgb:cccc/cccc/cccc\n12;rgb:3333/3333/3333\n4;1;rgb:6666/6666/6666',
  )
})

test('fonts, symbols and the other settings of a terminal take effect at once', async ({ app, sandbox }) => {
  const terminal = await app.open()
  const { page } = app
  const rows = terminal.node.locator('.xterm-rows')
  const show = (text: string) => terminal.run(`clear; printf '${text}\\n'`)

  await test.step('the font of symbols is loaded for the first one, and each takes one cell', async () => {
    await show('\ue0b0\ue0b1a\ue0b2|')
    await terminal.expectText(/^\ue0b0/)
    expect(await columnOfBar(terminal, 0)).toBeCloseTo(4, 1)
    expect(await symbolFont(app)).toBe('unloaded')
    await show('\ue0a0\uf07b a\u{f0035}\ue718b|\\nWWWWWWWWWW => illicit|')
    await terminal.expectText(/^\ue0a0/)
    await expect.poll(() => symbolFont(app)).toBe('loaded')
    expect(await columnOfBar(terminal, 0)).toBeCloseTo(7, 1)
  })

  await test.step('letters stay even when family and size change in one save', async () => {
    sandbox.writeSettings({ fontFamily: 'DejaVu Sans Mono', fontSize: 20 })
    await expect(rows).toHaveCSS('font-size', '20px')
    await expect.poll(async () => (await terminal.session()).cols).toBeLessThan(55)
    await expect.poll(() => columnOfBar(terminal, 1)).toBeCloseTo(21, 0)
    await expect(page.getByRole('alert')).toHaveCount(0)
  })

  await test.step('a missing font is named, and the list has installed fonts of one width', async () => {
    sandbox.writeSettings({ fontFamily: 'No Such Font' })
    await expect(page.getByRole('alert')).toContainText('The font “No Such Font” is not installed')
    await page.getByRole('button', { name: 'Settings', exact: true }).click()
    await page.getByRole('button', { name: 'List the installed fonts' }).click()
    const fonts = page.getByRole('dialog', { name: 'Fonts' })
    await expect(fonts.getByRole('option', { name: 'DejaVu Sans Mono', exact: true })).toBeVisible()
    await expect(fonts.getByRole('option', { name: 'DejaVu Sans', exact: true })).toHaveCount(0)
    await fonts.getByRole('option', { name: 'JetBrains Mono' }).click()
    await expect(page.getByRole('textbox', { name: 'Font', exact: true })).toHaveValue('JetBrains Mono')
    await page.keyboard.press('Escape')
    await expect(page.getByRole('alert')).toHaveCount(0)
    await expect.poll(() => terminal.session()).toMatchObject({ cols: 80, rows: 24 })
  })

  await test.step('ligatures, and copy on select', async () => {
    const pictureOfRow = () => rows.locator('> div').nth(1).screenshot()
    const selectWord = async () => {
      const { x, y } = await terminal.cell(16, 1)
      await page.mouse.dblclick(x, y)
    }
    const plain = await pictureOfRow()
    sandbox.writeSettings({ fontLigatures: true })
    await expect(rows).toHaveCSS('font-feature-settings', '"calt"')
    expect((await pictureOfRow()).equals(plain)).toBe(false)
    expect(await columnOfBar(terminal, 1)).toBeCloseTo(21, 0)

    await app.setClipboard('before')
    await selectWord()
    await expect(terminal.node.locator('.xterm-selection > div').first()).toBeAttached()
    expect(await app.clipboard()).toBe('before')
    sandbox.writeSettings({ copyOnSelect: true })
    await expect(rows).toHaveCSS('font-feature-settings', 'normal')
    await selectWord()
    await expect.poll(() => app.clipboard()).toBe('illicit|')
  })

  await test.step('line height, and the size of a new terminal', async () => {
    sandbox.writeSettings({ lineHeight: 1.5, newTerminalColumns: 50, newTerminalRows: 12 })
    await expect(rows.locator('> div').first()).toHaveCSS('height', '25px')
    await expect.poll(async () => (await terminal.session()).rows).toBe(16)
    expect(await (await app.newTerminal()).session()).toMatchObject({ cols: 50, rows: 12 })
  })
})

test('a preview draws symbols, though no live terminal has shown one', async ({ app, sandbox }) => {
  sandbox.writeSettings({ theme: 'dark', fontSize: 32, newTerminalColumns: 40, newTerminalRows: 10 })
  await app.open()
  await app.zoomTo(0.25)
  // A filled square and an arrow. The empty box of a missing glyph covers far less.
  const text = `\x1b[38;2;255;0;255m${'\uf0c8 '.repeat(10)}\n\x1b[38;2;0;255;0m${'\ue0b0'.repeat(10)}`
  await app.cli('run', '--', 'sh', '-c', 'printf %s "$0"; cat', text)
  await expect.poll(() => symbolFont(app)).toBe('loaded')
  await expect.poll(async () => (await colorsOnMap(app)).magenta).toBeGreaterThan(200)
  expect((await colorsOnMap(app)).green).toBeGreaterThan(150)
})
