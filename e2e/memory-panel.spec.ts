import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { isAlive } from '../src/core/testing/sandbox'
import { expect, test } from './support/app'

const hog = (mebibytes: number) =>
  `python3 -c 'import time; x = b"x" * (${mebibytes} << 20); print("ready"); time.sleep(600)'`

test('lists sessions by the memory of their whole tree, flies to one, and ends one', async ({
  app,
  sandbox,
}) => {
  const small = await app.open()
  const large = await app.newTerminal()
  await large.run(`(setsid sh -c 'echo $$ >child; exec sleep 600' &); ${hog(120)}`)
  await large.expectText(/^ready$/m)
  await app.pan(5000, 0)
  await expect(app.page.getByRole('button', { name: /^Memory/ })).toHaveText(/[\d.]+ [MG]B of [\d.]+ GB/)

  let panel = await app.openMemoryPanel()
  const rows = panel.getByRole('row')
  await expect(rows).toHaveText([
    /python3 · ~.*Running.*1[2-4]\d MB1[2-5]\d MB/,
    /bash · ~.*Idle.*MB\d\.\d MB\d\.\d MB/,
  ])
  await expect(panel.getByRole('group', { name: 'The app' })).toContainText(/\d{3} MB/)
  const report = await app.page.evaluate(() => window.tundra.sessionMemory.measure())
  const problem = report.ok && report.pagingProblem
  await expect(panel.getByText('cannot be paged out here')).toContainText(problem ? [problem] : [])
  await rows.first().getByRole('button', { name: 'Processes' }).click()
  await expect(rows.first().locator('code')).toContainText(['python3 -c', 'sleep 600'])

  await rows.last().getByText('Idle').click()
  await expect(small.node).toBeInViewport({ ratio: 1 })
  await app.page.keyboard.type('echo here$((1+1))\n')
  await small.expectText('here2')

  const pids = [(await large.session()).pid!, Number(readFileSync(join(sandbox.home, 'child'), 'utf8'))]
  panel = await app.openMemoryPanel()
  await rows.first().getByRole('button', { name: 'End session' }).click()
  await app.page.getByRole('alertdialog').getByRole('button', { name: 'Cancel' }).click()
  expect(pids.map(isAlive)).toEqual([true, true])
  await rows.first().getByRole('button', { name: 'End session' }).click()
  await app.page.getByRole('alertdialog').getByRole('button', { name: 'End session' }).click()
  await expect(rows).toHaveText([/bash · ~/])
  expect(pids.map(isAlive)).toEqual([false, false])
  await large.expectState('exited')
  await small.expectState('idle')
})

test("orphans and the user's own tmux have sections of their own, and end only by hand", async ({
  app,
  sandbox,
}) => {
  await app.open()
  const ownTmux = (...args: string[]) =>
    spawnSync('tmux', args, { env: sandbox.env, encoding: 'utf8' }).stdout
  ownTmux('new-session', '-d', '-s', 'mine', 'sleep 600')
  ownTmux('new-session', '-d', '-s', 'mine too', 'sleep 600')
  sandbox.tmux('new-session', '-d', '-s', 'stray', 'echo from nowhere; cat')
  sandbox.tmux('new-session', '-d', '-s', 'unwanted', 'sleep 600')

  const panel = await app.openMemoryPanel()
  const end = async (row: ReturnType<typeof panel.getByRole>) => {
    await row.getByRole('button', { name: 'End session' }).click()
    await app.page.getByRole('alertdialog').getByRole('button', { name: 'End session' }).click()
    await expect(app.page.getByRole('alertdialog')).toBeHidden()
    await expect(row).toHaveCount(0)
  }
  const own = panel.getByRole('table', { name: 'Your own tmux' }).getByRole('row')
  await expect(own).toHaveCount(2)
  await end(own.filter({ hasNotText: 'too' }))
  expect(ownTmux('list-sessions', '-F', '#S')).toBe('mine too\n')

  const orphans = panel.getByRole('table', { name: 'Not on a canvas' }).getByRole('row')
  await expect(orphans).toHaveCount(2)
  await expect(app.page.locator('[data-session-id]')).toHaveCount(1)
  await end(orphans.filter({ hasText: 'unwanted' }))
  await orphans.getByRole('button', { name: 'Put on canvas' }).click()
  const adopted = app.page.getByRole('group', { name: 'Terminal: stray' })
  await expect(adopted).toContainText('from nowhere')
  expect(sandbox.tmux('list-sessions', '-F', '#S')).not.toContain('unwanted')
})

test('sleeps, wakes and pins several rows, previews what can be freed, and keeps a ledger', async ({
  app,
  sandbox,
}) => {
  const first = await app.open()
  const second = await app.newTerminal()
  const busy = await app.newTerminal()
  await busy.run('touch started; sleep 600')
  await expect.poll(() => existsSync(join(sandbox.home, 'started'))).toBe(true)
  await app.pan(5000, 0)

  const panel = await app.openMemoryPanel()
  const idleRows = panel.getByRole('row').filter({ hasText: 'bash · ~' })
  await expect(panel.getByRole('row').filter({ hasText: 'sleep · ~' })).toContainText(
    'Kept: sleep is running',
  )
  await expect(idleRows).toContainText(['Sleeps in 30 min', 'Sleeps in 30 min'])

  await panel.getByRole('button', { name: 'Free memory now' }).click()
  const preview = app.page.getByRole('alertdialog', { name: /^Free about \d+ MB/ })
  await expect(preview.getByRole('listitem').filter({ hasText: /^Sleep/ })).toHaveText([
    /^Sleep bash · ~ \(\d/,
    /^Sleep bash · ~ \(\d/,
  ])
  await preview.getByRole('button', { name: 'Free memory' }).click()
  await expect(app.page.getByRole('status').filter({ hasText: 'Freed' })).toBeVisible()
  await expect(idleRows).toContainText(['Asleep', 'Asleep'])
  await busy.expectState('running')

  for (const row of await idleRows.all()) await row.getByRole('checkbox').check()
  const toolbar = panel.getByRole('toolbar')
  await toolbar.getByRole('button', { name: 'Wake' }).click()
  await Promise.all([first.expectState('idle'), second.expectState('idle')])
  await toolbar.getByRole('button', { name: 'Pin' }).click()
  await expect(idleRows).toContainText([/Kept: .*pinned/, /Kept: .*pinned/])
  await toolbar.getByRole('button', { name: 'Sleep' }).click()
  await expect(idleRows).toContainText(['Asleep', 'Asleep'])

  await panel.getByRole('tab', { name: 'Ledger' }).click()
  await expect(panel.getByRole('listitem').filter({ hasText: 'Put to sleep' }).last()).toHaveText(
    /\d:\d\d.*bash · ~You asked for memory\d\.\d MB/,
  )
})

test('warns about a session that grows fast', async ({ app }) => {
  const terminal = await app.open()
  await terminal.run(
    `python3 -c 'import time\nx = []\nfor _ in range(60): x.append(b"x" * (7 << 20)); time.sleep(0.5)'`.replaceAll(
      '\n',
      '\r',
    ),
  )
  const panel = await app.openMemoryPanel()
  await expect(panel).toContainText(/Growing by \d+ MB a minute/, { timeout: 30_000 })
})
