import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isAlive } from '../src/core/testing/sandbox'
import { expect, test } from './support/app'

test('workspaces have their own camera, folder and settings, and terminals move between them', async ({
  app,
  sandbox,
}) => {
  const first = await app.open()
  const { page } = app
  await first.run('sleep 600')
  await first.expectState('running')
  const { pid } = await first.session()
  await app.zoomTo(0.75)
  const camera = await app.camera()

  await page.getByRole('button', { name: 'Workspace: Main' }).click()
  await page.getByRole('menuitem', { name: 'New workspace' }).click()
  await page.getByRole('textbox', { name: 'Name' }).fill('Site')
  await page.keyboard.press('Enter')
  await expect(app.terminals).toHaveCount(0)
  expect((await app.camera()).zoom).toBe(1)

  mkdirSync(join(sandbox.home, 'site'))
  await app.shortcut('Comma')
  await page.getByRole('tab', { name: 'Only in “Site”' }).click()
  await page.getByRole('textbox', { name: 'Default folder' }).fill('~/site')
  await page.getByRole('textbox', { name: 'Font size' }).fill('16')
  await page.getByRole('textbox', { name: 'Sleep idle shells after' }).fill('90')
  await page.keyboard.press('Escape')
  const second = await app.newTerminal()
  await expect(second.node).toHaveAccessibleName('Terminal: bash · site')
  await expect(second.node.locator('.xterm-rows')).toHaveCSS('font-size', '16px')

  await app.shortcut('BracketLeft')
  await expect(first.node.locator('.xterm-rows')).toHaveCSS('font-size', '13px')
  expect(await app.camera()).toEqual(camera)
  await expect(await app.openMemoryPanel()).toContainText('Sleeps in 90 min')
  await page.keyboard.press('Escape')

  await first.focus()
  await app.command('Move to workspace')
  await page.getByRole('option', { name: 'Site' }).click()
  await expect(page.getByText('Moved to “Site”')).toBeVisible()
  await expect(app.terminals).toHaveCount(0)
  await app.command('running')
  await expect(app.terminals).toHaveCount(2)
  await app.quit()

  await app.launch()
  await expect(app.page.getByRole('button', { name: 'Workspace: Site' })).toBeVisible()
  await first.expectState('running')
  await app.command('Delete workspace')
  await expect(app.page.getByRole('alertdialog').getByRole('listitem')).toHaveText([
    'sleep · ~: sleep is running',
  ])
  await app.page.getByRole('button', { name: 'Delete workspace' }).click()
  await expect(app.page.getByRole('button', { name: 'Workspace: Main' })).toBeVisible()
  await expect.poll(() => isAlive(pid!)).toBe(false)
  await expect.poll(() => app.cli('ls')).toEqual([])
})

test('a layout is exported and imported, and its commands only run when asked', async ({ app, sandbox }) => {
  const shell = await app.open()
  const { page } = app
  const job = await app.cli('run', '--name', 'job', '--', 'sh', '-c', 'echo ran >>runs; cat')
  await expect(app.terminals).toHaveCount(2)
  await app.command('job')
  await app.shortcut('N')
  await page.keyboard.type('a note')
  await page.keyboard.press('Escape')
  await app.shortcut('Digit1')
  await app.settled()
  const file = join(sandbox.home, 'layout.json')
  await app.chooseFile(file)
  await app.command('Export layout')
  await expect.poll(() => existsSync(file)).toBe(true)
  const box = await shell.box()

  await app.command('Import layout')
  await expect
    .poll(() => app.terminalIds())
    .toEqual([expect.not.stringMatching(shell.id), expect.not.stringMatching(job.id)])
  await expect(page.getByRole('group', { name: 'Note: a note' })).toBeAttached()
  expect(await page.getByRole('group', { name: 'Terminal: bash · ~' }).boundingBox()).toEqual(box)
  const imported = app.terminal((await app.terminalIds())[1]!)
  await imported.expectState('asleep')
  await expect(imported.node.locator('code')).toContainText('echo ran')
  const runs = () => readFileSync(join(sandbox.home, 'runs'), 'utf8')
  expect(runs()).toBe('ran\n')
  await imported.node.getByRole('button', { name: 'Start again' }).click()
  await expect.poll(runs).toBe('ran\nran\n')

  writeFileSync(file, '{ "version": 1, "name": "x", "nodes": [{ "kind": "terminal" }] }')
  await app.command('Import layout')
  await expect(page.getByRole('alert')).toContainText('is not a Tundra layout: nodes.0.x')
})

test('settings apply at once, from the screen or from the file', async ({ app, sandbox }) => {
  const terminal = await app.open()
  const { page } = app
  const file = join(sandbox.dataDir, 'settings.json')
  writeFileSync(
    file,
    '\ufeff{\r\n  // mine\r\n  "cursorStyle": "Bar",\r\n  "idleReapMinutes": "soon",\r\n}\r\n',
  )
  await expect(page.getByRole('alert')).toContainText('"idleReapMinutes" cannot be "soon"')
  await expect(terminal.node.locator('.xterm-cursor-bar')).toBeVisible()

  await page.getByRole('button', { name: 'Settings', exact: true }).click()
  const dialog = page.getByRole('dialog', { name: 'Settings' })
  const enter = async (name: string, text: string) => {
    await dialog.getByRole('textbox', { name, exact: true }).fill(text)
    await page.keyboard.press('Enter')
  }
  await enter('Sleep idle shells after', '-1')
  await expect(dialog.getByRole('alert')).toContainText('>0')
  await enter('Sleep idle shells after', '')
  await dialog.getByRole('combobox', { name: 'Theme' }).selectOption('dark')
  await enter('Font size', '20')
  await enter('Font', 'DejaVu Sans Mono')
  await enter('Shell', 'zsh')
  await dialog.getByRole('switch', { name: 'End a session when memory runs out' }).click()
  const changed = {
    theme: 'dark',
    fontSize: 20,
    shell: 'zsh',
    idleReapMinutes: null,
    memoryPressureKillEnabled: false,
  }
  await expect.poll(() => page.evaluate(() => window.tundra.settings.get())).toMatchObject(changed)
  expect(readFileSync(file, 'utf8')).toContain('// mine')
  await page.keyboard.press('Escape')

  await expect(page.locator('html')).toHaveAttribute('data-theme', 'dark')
  await expect(terminal.node.locator('.xterm-rows')).toHaveCSS('font-family', /^"DejaVu Sans Mono"/)
  await expect.poll(async () => (await terminal.session()).cols).toBeLessThan(55)
  writeFileSync(join(sandbox.home, '.zshrc'), '')
  await expect((await app.newTerminal()).node).toHaveAccessibleName('Terminal: zsh · ~')
})

test('the warnings about a settings file go when it is mended', async ({ app, sandbox }) => {
  await app.open()
  const alerts = app.page.getByRole('alert')
  sandbox.writeSettings({ shortcuts: { newTerminal: 'T' } })
  await expect(alerts).toContainText('Check your shortcuts')
  writeFileSync(join(sandbox.dataDir, 'settings.json'), '{ "outputLogEnabled": false "fontSize": 14 }')
  await expect(alerts.last()).toContainText('comma expected on line 1')
  sandbox.writeSettings({ fontSize: '14' })
  await expect(alerts).toHaveCount(0)
  expect(await app.page.evaluate('tundra.settings.get()')).toMatchObject({
    fontSize: 14,
    outputLogEnabled: true,
  })
})

test('a layout that is refused is reported, and the saved one stays', async ({ app }) => {
  const terminal = await app.open()
  const saved = await app.page.evaluate(async () => {
    const [workspace] = (await window.tundra.workspaces.load()).workspaces
    window.tundra.workspaces.save({ ...workspace!, nodes: [{ ...workspace!.nodes[0]!, width: 0 }] })
    return (await window.tundra.workspaces.load()).workspaces[0]!.nodes
  })
  await expect(app.page.getByRole('alert')).toContainText(/The layout could not be saved.*nodes\.0\.width/)
  expect(saved).toMatchObject([{ id: terminal.id, width: (await terminal.box()).width }])
})
