import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Browser, BrowserContextOptions, Page } from '@playwright/test'
import { installScriptedAgent } from '../src/core/testing/agents/install-scripted'
import { cliJson } from '../src/core/testing/cli'
import { createRepository } from '../src/core/testing/repository'
import { freePort } from '../src/core/testing/requests'
import { expect, test as base } from './support/app'
import { seriousViolations } from './support/axe'
import { launchBrowser, PHONE, serve, startLink } from './support/browser'

const test = base.extend<{ open: (url: string, options?: BrowserContextOptions) => Promise<Page> }>({
  open: async ({}, use) => {
    const browser: Browser = await launchBrowser()
    const errors: string[] = []
    await use(async (url, options) => {
      const page = await (await browser.newContext(options)).newPage()
      page.on('pageerror', (error) => errors.push(error.stack ?? error.message))
      await page.goto(url)
      return page
    })
    await browser.close()
    expect(errors).toEqual([])
  },
})

async function expectAccessibleInBothThemes(page: Page, name: string) {
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme })
    await expect(page.locator('html')).toHaveAttribute('data-theme', colorScheme)
    expect(await seriousViolations({ page })).toEqual([])
    await page.screenshot({ path: test.info().outputPath(`${name}-${colorScheme}.png`) })
  }
}

const rowsOf = (page: Page) => page.locator('.xterm-rows').first()

test('a paired browser shares the canvas with the app, goes on after a quit, and is out once revoked', async ({
  app,
  sandbox,
  open,
}) => {
  const port = await freePort()
  sandbox.writeSettings({ browserAccessPort: port })
  const terminal = await app.open()
  await app.command('Connect a device')
  await app.page.getByRole('button', { name: 'Show a code' }).click()
  const code = (await app.page.getByText(/^\w{4}-\w{4}$/).textContent())!
  await app.page.screenshot({ path: test.info().outputPath('code.png') })

  const page = await open(`http://127.0.0.1:${port}/`, { viewport: { width: 1300, height: 800 } })
  await page.getByLabel('Pairing code').fill('AAAA-AAAA')
  await page.keyboard.press('Enter')
  await expect(page.getByRole('alert')).toContainText('That code is wrong')
  expect(await seriousViolations({ page })).toEqual([])
  await page.getByLabel('Pairing code').fill(code)
  await page.keyboard.press('Enter')
  await expect(app.page.getByRole('listitem')).toContainText(/Chrome on Linux\s*Connected/)
  await app.page.keyboard.press('Escape')
  await expect(app.page.getByRole('button', { name: '1 device' })).toBeVisible()

  await page.locator(`[data-session-id=${terminal.id}] .xterm`).click()
  await page.keyboard.type('echo $((6 * 7))\n')
  await terminal.expectText(/^42$/m)
  await expect(rowsOf(page)).toContainText('42')
  await page.keyboard.press('Alt+Shift+T')
  await expect(app.terminals).toHaveCount(2)
  await page.keyboard.press('Alt+Shift+P')
  await page.getByRole('combobox').fill('quit')
  await expect(page.getByRole('option', { name: /Quit/ })).toHaveCount(0)
  await page.keyboard.press('Escape')
  await expectAccessibleInBothThemes(page, 'canvas')

  const watching = await open((await app.cli('pair', '--read-only')).url)
  await watching.locator(`[data-session-id=${terminal.id}] .xterm`).click()
  await watching.keyboard.type('x')
  await expect(watching.getByRole('alert')).toContainText('This device is read-only')
  expect(watching.url()).toBe(`http://127.0.0.1:${port}/`)

  await app.quit({ keepsWatcher: true })
  await app.cli('send', terminal.id, 'echo with no window')
  const { id } = await app.cli('run', '--wait', '0')
  await expect(rowsOf(page)).toContainText('with no window')
  await expect(page.locator(`[data-session-id=${id}]`)).toBeAttached()
  await app.cli('devices', '--revoke', (await app.cli('devices'))[0].id)
  await expect(page.getByRole('alert')).toHaveText('This device has been revoked.')
  await expect(rowsOf(page)).toHaveCount(0)
})

test('a phone starts a task, answers its agent in one tap, and comments on its diff', async ({
  sandbox,
  open,
}) => {
  const agent = installScriptedAgent(sandbox)
  const repo = createRepository(sandbox)
  await serve(sandbox)
  const page = await open((await cliJson(sandbox, ['pair'])).url, PHONE)
  const tap = (name: string | RegExp) => page.getByRole('button', { name, exact: true }).tap()
  const chat = async () => agent.chat((await cliJson(sandbox, ['ls']))[0].agent.conversationId).join('\n')

  await tap('New task')
  await page.getByLabel('Prompt').fill('edit and permit')
  await page.getByLabel('Repository').fill(repo.path)
  await expectAccessibleInBothThemes(page, 'new-task')
  await tap('Start task')
  await expect(rowsOf(page)).toContainText('rm -r build')
  await page.goBack()
  await expect(page.getByRole('listitem').first()).toContainText(/edit-and-permit.*Needs you.*rm -r build/s)
  await expect(page.getByRole('button', { name: /^Review/ })).toHaveText('Review 1 file+1')
  await expect(page.getByRole('button', { name: /^Memory: \d/ })).toBeVisible()
  await expectAccessibleInBothThemes(page, 'home')
  await tap('Yes')
  await expect.poll(chat).toMatch(/chose 1$/)

  await tap(/^Review/)
  await page.locator('.cm-lineNumbers .cm-gutterElement', { hasText: /^1$/ }).tap()
  await page.getByLabel('Comment on line 1').fill('Read it from PORT')
  await expect(page.getByRole('button', { name: 'Send 1 comment' })).toBeEnabled()
  await expectAccessibleInBothThemes(page, 'review')
  await tap('Send 1 comment')
  await expect.poll(chat).toMatch(/app.ts:1\n> export const port = \d+\nRead it from PORT$/)
  expect(
    await (
      await page.request.get(
        await page.locator('[rel=manifest]').evaluate((link: HTMLLinkElement) => link.href),
      )
    ).json(),
  ).toMatchObject({ display: 'standalone' })
})

test('a phone watches without waking or resizing, scrolls and types by touch, and sends no key late', async ({
  app,
  sandbox,
  open,
}) => {
  const port = await freePort()
  const link = await startLink(port)
  sandbox.writeSettings({ browserAccessPort: port, browserAccessHosts: [link.host] })
  const terminal = await app.open()
  await terminal.run('seq 300')
  await terminal.expectText('300')
  await app.cli('sleep', terminal.id)
  const { cols, rows } = await terminal.session()
  const page = await open((await app.cli('pair')).url, PHONE)
  const tap = (name: string) => page.getByRole('button', { name, exact: true }).tap()
  const choose = async (name: string) => {
    await tap('Actions')
    await page.getByRole('menuitem', { name }).tap()
  }
  const compose = page.getByLabel('Text to send')
  const screen = page.getByRole('group', { name: /^Terminal/ })

  await page.locator(`[data-session-id=${terminal.id}]`).tap()
  await expect(rowsOf(page)).toContainText('299300')
  const touch = await page.context().newCDPSession(page)
  const finger = (type: 'touchStart' | 'touchMove' | 'touchEnd', y?: number) =>
    touch.send('Input.dispatchTouchEvent', { type, touchPoints: y ? [{ x: 200, y }] : [] })
  await finger('touchStart', 100)
  for (const y of [150, 300, 500]) await finger('touchMove', y)
  await finger('touchEnd')
  await expect(rowsOf(page)).toContainText('249250')
  await finger('touchStart', 100)
  await expect(page.getByRole('dialog').locator('pre')).toContainText('1\n2\n3\n')
  await finger('touchEnd')
  await tap('Close')
  expect(await terminal.session()).toMatchObject({ state: 'asleep', cols, rows })

  await choose('Wake')
  await terminal.expectState('idle')
  await choose('Fit to this screen')
  await expect.poll(async () => (await terminal.session()).cols).toBeLessThan(50)
  await compose.fill('cat -v')
  await tap('Send')
  await terminal.expectState('waiting')
  for (const key of ['Esc', 'Up', 'Ctrl']) await tap(key)
  await compose.pressSequentially('b')
  await tap('Enter')
  await expect(rowsOf(page)).toContainText('^[^[[A^B^[^[[A^B')
  await expectAccessibleInBothThemes(page, 'terminal')
  await tap('Ctrl-C')
  await terminal.run('true')
  await expect.poll(() => terminal.session()).toMatchObject({ cols, rows })

  // The link goes silent with a command on its way, and delivers it long afterwards.
  link.stall()
  await compose.fill('touch late')
  await tap('Send')
  const sentAt = Date.now()
  await terminal.run('echo meanwhile')
  await expect(page.getByText('Connection lost')).toBeVisible()
  await expect.poll(() => Date.now() - sentAt).toBeGreaterThan(5500)
  link.resume()
  await expect(page.getByText('Connection lost')).toHaveCount(0)
  await expect(rowsOf(page)).toContainText('meanwhile')
  await expect(compose).toHaveValue('touch late')
  expect([await terminal.text(), existsSync(join(sandbox.home, 'late'))]).toEqual([
    expect.not.stringContaining('touch'),
    false,
  ])

  await page.getByRole('button', { name: 'Dismiss' }).tap()
  await choose('Pause')
  await expect(screen.locator('..')).toContainText('Paused')
  await choose('End')
  await tap('End')
  await terminal.expectState('exited')
})

test('an app that takes over from `tundra serve --port` keeps its port open', async ({
  app,
  sandbox,
  open,
}) => {
  const port = await serve(sandbox)
  await app.launch()
  const terminal = await app.newTerminal()
  const { url } = await app.page.evaluate(() => window.tundra.devices.pair({ readOnly: true }))
  expect(new URL(url).port).toBe(String(port))
  await terminal.run('echo "shown"-there')
  await expect(rowsOf(await open(url))).toContainText('shown-there')
})
