import { spawn } from 'node:child_process'
import { readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { askService } from '../src/core/service/socket'
import { installScriptedAgent } from '../src/core/testing/agents/install-scripted'
import { isAlive, type Sandbox } from '../src/core/testing/sandbox'
import { countControlClients, watchersOf } from '../src/core/testing/watcher'
import { APP_ARGUMENTS, DISPLAY, expect, test } from './support/app'

const statusOf = ({ dataDir }: Sandbox) => askService(dataDir, 'status')

test('a quit explains the watcher to an existing user, and the next launch shows what it did', async ({
  app,
  sandbox,
}) => {
  writeFileSync(join(sandbox.dataDir, 'app-state.json'), JSON.stringify({ version: 1, quitExplained: true }))
  installScriptedAgent(sandbox)
  const idle = await app.open()
  const { pid } = await idle.session()
  await app.shortcut('Q')
  await expect(app.page.getByRole('alertdialog')).toContainText('watcher')
  const closed = app.electron.waitForEvent('close')
  await app.page.getByRole('button', { name: 'Quit now' }).click({ noWaitAfter: true })
  await closed
  await expect.poll(() => statusOf(sandbox)).toMatchObject({ role: 'watcher' })

  const job = await app.cli('run', '--name', 'job', '--wait', '0', '--', 'sleep', '600')
  const agent = await app.cli('run', '--name', 'agent')
  await app.cli('send', 'agent', 'claude')
  await app.cli('wait', 'agent', '--for', 'input')
  await app.cli('send', 'agent', 'hello')
  await app.cli('wait', 'agent', '--for', 'pattern', '--pattern', 'answered hello')
  sandbox.writeSettings({ idleReapMinutes: 0.001, agentHibernationIdleMinutes: 0.001 })
  await expect
    .poll(() => app.cli('ls'), { timeout: 40_000 })
    .toMatchObject([
      { state: 'asleep' },
      { state: 'running' },
      { state: expect.stringMatching(/hibernated|asleep/) },
    ])
  expect(isAlive(pid!)).toBe(false)
  const workspace = join(sandbox.dataDir, 'workspaces/main.json')
  for (const { id } of [job, agent]) await expect.poll(() => readFileSync(workspace, 'utf8')).toContain(id)
  sandbox.writeSettings({})

  await app.launch()
  await expect(app.page.locator('.notice', { hasText: 'While' })).toContainText(
    /While Tundra was closed.*went to sleep and 1 agent hibernated/,
  )
  await idle.expectState('asleep')
  await app.terminal(job.id).expectState('running')
  await app.page.getByRole('button', { name: 'Show the ledger' }).click()
  await expect(app.page.getByRole('tab', { name: 'Ledger' })).toHaveAttribute('aria-selected', 'true')
  await app.page.keyboard.press('Escape')

  await app.shortcut('Comma')
  await app.page.getByRole('switch', { name: 'Keep watching after quitting' }).click()
  await expect
    .poll(() => app.page.evaluate(() => window.tundra.settings.get()))
    .toMatchObject({ keepWatchingAfterQuit: false })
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
