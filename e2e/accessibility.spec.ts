import { installScriptedAgent } from '../src/core/testing/agents/install-scripted'
import { expect, test } from './support/app'
import { seriousViolations } from './support/axe'

test('axe finds nothing serious on the canvas or in any panel, in both themes', async ({ app, sandbox }) => {
  test.slow()
  installScriptedAgent(sandbox)
  const waiting = await app.open()
  const { page } = app
  await waiting.run('read -p "Go on? "')
  const sleeper = await app.newTerminal()
  await app.shortcut('S')
  await sleeper.expectState('asleep')
  await app.shortcut('G')
  await page.keyboard.press('Enter')
  await app.shortcut('N')
  await page.keyboard.press('Escape')
  await app.shortcut('Digit1')

  const panels: Record<string, () => Promise<unknown>> = {
    memory: async () =>
      (await app.openMemoryPanel()).getByRole('button', { name: 'Processes' }).first().click(),
    ledger: async () => (await app.openMemoryPanel()).getByRole('tab', { name: 'Ledger' }).click(),
    palette: () => app.shortcut('P'),
    agent: () => app.shortcut('E'),
    async remote() {
      await app.command('New remote terminal')
      await expect(page.getByText('Your SSH config names no host')).toBeVisible()
    },
    settings: () => app.shortcut('Comma'),
    shortcuts: () => app.shortcut('Slash'),
    output: () => app.shortcut('O'),
    confirmation: () => app.shortcut('W'),
    find: () => app.shortcut('F'),
    workspaces: () => page.getByRole('button', { name: /^Workspace/ }).click(),
    menu: () => waiting.node.click({ button: 'right' }),
    async search() {
      await app.shortcut('Alt+F')
      await page.keyboard.type('Go on')
      await expect(page.locator('[aria-current]')).toBeVisible()
    },
  }
  for (const theme of ['dark', 'light']) {
    sandbox.writeSettings({ theme, misspelt: theme })
    await expect(page.locator('html')).toHaveAttribute('data-theme', theme)
    expect.soft(await seriousViolations(app), `${theme} canvas`).toEqual([])
    for (const [name, open] of Object.entries(panels)) {
      await waiting.focus()
      await open()
      const shown = page.locator('[role=dialog], [role=alertdialog], [role=menu], .find-bar')
      await expect(shown).toBeVisible()
      expect.soft(await seriousViolations(app), `${theme} ${name}`).toEqual([])
      await page.keyboard.press('Escape')
      await expect(shown).toBeHidden()
    }
  }
  await app.zoomTo(0.15)
  expect(await seriousViolations(app)).toEqual([])
})

test('the canvas works from the keyboard alone, with visible focus', async ({ app }) => {
  const terminal = await app.open()
  const { keyboard } = app.page
  const box = await terminal.box()
  await app.shortcut('L')
  await keyboard.press('Escape')
  await keyboard.press('Tab')
  await expect(terminal.node).toBeFocused()
  await expect(terminal.node).toHaveCSS('box-shadow', /0px 0px 0px 3px/)

  await keyboard.press('ArrowRight')
  await keyboard.press('Shift+ArrowDown')
  expect(await terminal.box()).toEqual({ ...box, x: box.x + 24, height: box.height + 24 })
  await keyboard.press('F2')
  await keyboard.type('by keys\n')
  await expect(terminal.node).toHaveAccessibleName('Terminal: by keys')
  await keyboard.type('echo typed$((1+1))\n')
  await terminal.expectText('typed2')

  await app.shortcut('I')
  await expect(app.page.getByRole('row').first()).toBeVisible()
  await keyboard.press('Tab')
  await expect(app.page.getByRole('button', { name: 'Free memory now' })).toHaveCSS('outline-width', '2px')
  await keyboard.press('Escape')
  await app.shortcut('L')
  await keyboard.press('Delete')
  await expect(app.terminals).toHaveCount(0)
})

test('the keyboard stays with a terminal that is in sight', async ({ app }) => {
  const first = await app.open()
  const { keyboard } = app.page
  await first.run('echo only-in-the-first')
  const [second, third] = [await app.newTerminal(), await app.newTerminal()]

  await app.shortcut('P')
  await keyboard.type('only-in-the')
  await expect(app.page.getByRole('option')).toContainText('echo only-in-the-first')
  await keyboard.press('Enter')
  await expect(first.node).toHaveAttribute('data-focused')

  await app.shortcut('L')
  for (const { node } of [second, third]) {
    await keyboard.press('Tab')
    await expect(node).toBeFocused()
  }
  await expect(third.node).toBeInViewport({ ratio: 0.99 })
  await keyboard.press('Enter')
  await app.shortcut('Digit1')
  await app.zoomTo(1)
  await expect(third.node).toBeInViewport({ ratio: 0.99 })

  await app.command('New workspace')
  await app.page.getByRole('textbox', { name: 'Name' }).fill('Side')
  await keyboard.press('Enter')
  await expect(app.terminals).toHaveCount(0)
  await app.shortcut('BracketLeft')
  await expect(third.node.getByRole('textbox')).toBeFocused()

  await app.shortcut('W')
  await third.node.waitFor({ state: 'detached' })
  await app.shortcut('Z')
  await expect(third.node.getByRole('textbox')).toBeFocused()
})
