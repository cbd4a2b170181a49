import { spawn } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { askService } from '../src/core/service/socket'
import { isAlive, type Sandbox } from '../src/core/testing/sandbox'
import { countControlClients, watchersOf } from '../src/core/testing/watcher'
import { APP_ARGUMENTS, DISPLAY, expect, test } from './support/app'

const statusOf = ({ dataDir }: Sandbox) => askService(dataDir, 'status')

test('a quit explains the watcher to an existing user, and the next launch shows what it did', async ({
  app,
  sandbox,
}) => {
  writeFileSync(join(sandbox.dataDir, 'app-state.json'), JSON.stringify({ version: 1, quitExplained: true }))
  const idle = await app.open()
  const { pid } = await idle.session()
  await app.shortcut('Q')
  await expect(app.page.getByRole('alertdialog')).toContainText('watcher')
  await app.page.screenshot({ path: '/tmp/watcher-m/quit.png', animations: 'disabled' }) // SHOT
  const closed = app.electron.waitForEvent('close')
  await app.page.getByRole('button', { name: 'Quit now' }).click({ noWaitAfter: true })
  await closed
  await expect.poll(() => statusOf(sandbox)).toMatchObject({ role: 'watcher' })

  const job = await app.cli('run', '--name', 'job', '--wait', '0', '--', 'sleep', '600')
  sandbox.writeSettings({ idleReapMinutes: 0.001 })
  await expect.poll(() => isAlive(pid!), { timeout: 40_000 }).toBe(false)
  // PLACED
  sandbox.writeSettings({})

  await app.launch()
  await expect(app.page.locator('.notice')).toContainText(/While Tundra was closed.*1 terminal went to sleep/)
  await idle.expectState('asleep')
  await app.terminal(job.id).expectState('running')
  await app.page.screenshot({ path: '/tmp/watcher-m/meanwhile.png', animations: 'disabled' }) // SHOT
  await app.page.getByRole('button', { name: 'Show the ledger' }).click()
  await expect(app.page.getByRole('tab', { name: 'Ledger' })).toHaveAttribute('aria-selected', 'true')
  await app.page.screenshot({ path: '/tmp/watcher-m/ledger.png', animations: 'disabled' }) // SHOT
  await app.page.keyboard.press('Escape')

  await app.shortcut('Comma')
  await app.page.getByRole('switch', { name: 'Keep watching after quitting' }).click()
  await expect
    .poll(() => app.page.evaluate(() => window.tundra.settings.get()))
    .toMatchObject({ keepWatchingAfterQuit: false })
  await app.page.screenshot({ path: '/tmp/watcher-m/settings.png', animations: 'disabled' }) // SHOT
  await app.quit({ keepsWatcher: true })
  expect(watchersOf(sandbox)).toEqual([])
})

test('two launches that race for the watcher end as one app', async ({ app, sandbox }) => {
  await app.cli('run', '--wait', '0', '--', 'sleep', '600')
  const counts = countControlClients(sandbox)
  spawn(process.execPath, ['bin/tundra.js', 'serve', '--watcher'], { env: sandbox.env, stdio: 'ignore' })
  await expect.poll(counts).toEqual([1])

  const options = {
    env: { ...sandbox.env, ...DISPLAY, TERM: 'xterm' },
    cwd: sandbox.home,
    stdio: 'ignore',
  } as const
  const launches = [1, 2].map(() => spawn(createRequire(import.meta.url)('electron'), APP_ARGUMENTS, options))
  await expect
    .poll(() => launches.flatMap(({ exitCode }) => exitCode ?? []), { timeout: 40_000 })
    .toEqual([0])
  const { pid } = launches.find(({ exitCode }) => exitCode === null)!
  await expect.poll(() => statusOf(sandbox)).toMatchObject({ role: 'app', pid })
  await expect.poll(counts).toEqual([1, 1])
  await expect.poll(() => watchersOf(sandbox)).toEqual([])
})
