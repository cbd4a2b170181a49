// The pictures of docs/tour.md.
import { appendFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { createRepository } from '../../src/core/testing/repository'
import { type App, expect, test } from '../support/app'

const PROMPT = String.raw`PS1='\[\e[34m\]\W\[\e[0m\] $ '`

async function openInProject(app: App, settings: object) {
  const { sandbox } = app
  appendFileSync(join(sandbox.home, '.bash_profile'), PROMPT)
  const files = ['placing.ts', 'geometry.ts'].map((name) => [
    `src/${name}`,
    readFileSync(`src/shared/${name}`),
  ])
  const repo = createRepository(sandbox, Object.fromEntries(files), join(sandbox.home, 'shop'))
  sandbox.writeSettings({ theme: 'dark', defaultFolder: repo.path, ...settings })
  return app.open()
}

async function shoot(app: App, name: string, top: number, bottom: number) {
  await app.page.mouse.move(120, 800)
  await app.settled()
  const width = await app.page.evaluate(() => innerWidth)
  await app.page.screenshot({
    path: `docs/tour/${name}.png`,
    clip: { x: 0, y: top, width, height: bottom - top },
  })
}

test('a task and its review', async ({ app }) => {
  await openInProject(app, { showSidebar: false })
  await app.shortcut('W')
  const { page } = app
  await page.getByRole('button', { name: 'New task' }).click()
  await page.getByLabel('Repository').fill('~/shop')
  await page.getByLabel('Name', { exact: true }).fill('widen-the-gap')
  const terminal = await app.newTerminal(() => page.getByRole('button', { name: 'Start task' }).click())
  await terminal.focus()
  await terminal.run(`sed -i 's/GAP = 24/GAP = 32/' src/placing.ts`)
  await terminal.expectText(/placing.ts\n.*\$$/)
  await terminal.run(`echo 'Terminals stand 32 px apart.' > NOTES.md; git status --short`)
  await terminal.expectText('?? NOTES.md')
  await app.command('Review changes')
  await page.locator('.review-file', { hasText: 'placing.ts' }).click()
  await expect(page.locator('.cm-changedLine', { hasText: 'GAP = 32' })).toBeVisible()
  await page.locator('.cm-lineNumbers .cm-gutterElement', { hasText: /^22$/ }).click()
  await page.keyboard.type('32 is too wide. Use 30, and name the unit.')
  await page.keyboard.press('Escape')
  await app.shortcut('Digit1')
  await expect(page.getByRole('button', { name: 'Send 1 comment' })).toBeVisible()
  await shoot(app, 'task', 175, 695)
})

test('a paused program', async ({ app }) => {
  const terminal = await openInProject(app, { showSidebar: true })
  await app.cli('limit', terminal.id, '400')
  await terminal.run(
    `node -e "kept = []; setInterval(() => console.log('loaded part', kept.push(Buffer.alloc(2e7, 1))), 400)"`,
  )
  await expect(app.page.getByRole('alert').filter({ hasText: 'Paused' })).toBeVisible()
  await expect(app.page.getByRole('button', { name: /node · shop.*4\d\d MB/ })).toBeVisible()
  await shoot(app, 'paused', 0, 560)
})
