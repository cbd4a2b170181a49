import { execFileSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from './support/app'
import { seriousViolations } from './support/axe'

type Desktop = typeof globalThis & { opened: string[] }

const SERVER = String.raw`process.stdout.write('\x1b]0;✳ Implement auth\x07')
require('http').createServer((_, out) => out.end('served')).listen(0, '127.0.0.1')`

test('titles, branches and ports tell terminals apart, also in the palette and the sidebar', async ({
  app,
  sandbox,
}) => {
  const repo = join(sandbox.home, 'shop')
  mkdirSync(repo)
  execFileSync('git', ['init', '-qb', 'feature/login'], { cwd: repo, env: sandbox.env })
  writeFileSync(join(repo, 'server.cjs'), SERVER)
  const server = await app.open()
  const { page } = app
  await app.electron.evaluate(({ shell }) => {
    const opened: string[] = ((globalThis as Desktop).opened = [])
    shell.openExternal = async (url) => void opened.push(url)
  })
  const opened = () => app.electron.evaluate(() => (globalThis as Desktop).opened)

  await server.run(`cd shop; '${process.execPath}' server.cjs`)
  await expect(server.node.locator('.terminal-name')).toHaveText('Implement auth')
  await expect(server.node).toHaveAccessibleName(/^Terminal: \S+ · shop$/)
  await expect(server.node.locator('.title-bar')).toContainText('feature/login')
  const link = server.node.getByRole('button', { name: /^Open port/ })
  await link.click()
  const port = (await link.textContent())!
  await expect.poll(opened).toEqual([`http://localhost${port}/`])
  expect(await (await fetch((await opened())[0]!)).text()).toBe('served')
  await expect(server.node.getByRole('textbox')).toBeFocused()
  await app.shortcut('G')
  await page.getByRole('textbox', { name: 'Group name' }).fill('Backend')
  await page.keyboard.press('Enter')

  await app.command('New workspace')
  await page.getByRole('textbox', { name: 'Name' }).fill('Side')
  await page.keyboard.press('Enter')
  await expect(app.terminals).toHaveCount(0)
  const asking = await app.newTerminal()
  await asking.run(String.raw`cd; printf '\e]9;Tests passed\a'; read -p 'Deploy? '`)
  await page.getByRole('button', { name: /^1 needs? you/ }).click()
  await expect(page.getByRole('menuitem').first()).toContainText('Deploy? · Tests passed')
  await page.keyboard.press('Escape')

  await app.shortcut('P')
  for (const text of ['implement', 'feature/login', port]) {
    await page.getByRole('combobox').fill(text)
    await expect(page.getByRole('option').first()).toContainText(
      `Implement auth~/shop · feature/login · ${port}`,
    )
  }
  await page.getByRole('option', { name: /Open in the browser/ }).click()
  await expect.poll(opened).toHaveLength(2)

  const sidebar = page.getByRole('navigation', { name: 'Terminals' })
  await expect(sidebar).toBeHidden()
  await page.getByRole('button', { name: 'Sidebar' }).click()
  await expect(sidebar.getByRole('button')).toHaveText([
    /\S/,
    'Backend',
    new RegExp(`^1Implement auth[\\d.]+ MBRunningfeature/login${port}$`),
    'Side',
    /^2bash · ~[\d.]+ [kKM]BWaiting$/,
  ])
  expect((await page.getByRole('main').boundingBox())!.x).toBe((await sidebar.boundingBox())!.width)
  expect(await seriousViolations(app)).toEqual([])
  await app.shortcut('Alt+Digit1')
  await expect(server.node.getByRole('textbox')).toBeFocused()
  await sidebar.getByRole('button', { name: /Waiting/ }).click()
  await expect(asking.node.getByRole('textbox')).toBeFocused()
  await app.shortcut('Alt+S')
  await expect(sidebar).toBeHidden()
  await app.shortcut('Alt+Digit1')
  await expect(server.node.getByRole('textbox')).toBeFocused()

  await page.keyboard.press('Control+C')
  await expect(link).toBeHidden()
  await expect(server.node.locator('.terminal-name')).toHaveText('bash · shop')
})
