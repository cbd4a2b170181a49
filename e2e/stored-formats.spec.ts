import { mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { startSshd } from '../src/core/testing/sshd'
import { installFixture } from '../src/core/testing/stored'
import { expect, test } from './support/app'

test('everything stored in format 1 opens whole', async ({ app, sandbox }) => {
  installFixture(sandbox, 'v1', sandbox.dataDir)
  for (const folder of ['project', 'site']) mkdirSync(join(sandbox.home, folder))
  expect(await app.cli('ls', '--all')).toMatchObject([
    { name: 'slept', state: 'asleep', cwd: join(sandbox.home, 'project') },
    { name: 'bash · site', state: 'asleep' },
    { state: 'asleep', agent: { kind: 'claude', conversationId: expect.any(String) } },
    { name: 'finished', state: 'exited', exitCode: 3 },
  ])
  expect(await app.cli('read', 'finished')).toMatchObject({ firstLine: 1, lines: ['two'] })

  await app.launch()
  const { page } = app
  const expectLayout = async () => {
    await expect(app.terminals).toHaveCount(3)
    for (const name of ['Group: Backend', 'Note: a note', 'Terminal: slept'])
      await expect(page.getByRole('group', { name })).toBeInViewport()
  }
  await expectLayout()
  await expect(page.getByRole('alert')).toContainText(/A restart stopped 1 program.*sleep 600/)
  await page.getByRole('alert').getByRole('button', { name: 'Dismiss' }).click()
  await expect(app.terminals).toContainText(['slept 日本語', 'before the reboot', 'answered hello'])
  expect(await page.evaluate(() => window.tundra.settings.get())).toMatchObject({ fontSize: 12 })
  expect(
    await app.electron.evaluate(({ BrowserWindow }) => BrowserWindow.getAllWindows()[0]!.getBounds().width),
  ).toBe(1380)
  expect(await app.ledger()).toMatchObject([{ action: 'hibernate' }, { action: 'sleep', name: 'slept' }])

  await app.cli('send', 'slept', 'echo "woke in ${PWD##*/}"')
  await expect(page.getByRole('group', { name: 'Terminal: slept' })).toContainText(
    /slept 日本語.*woke in project/,
  )

  const before = await app.terminalIds()
  await app.chooseFile(join(sandbox.dataDir, 'exported.tundra.json'))
  await app.command('Import layout')
  await expect.poll(() => app.terminalIds()).not.toContain(before[0])
  await expectLayout()
  await expect(page.getByRole('alert')).toHaveCount(0)
})

test('a record in format 2 wakes with its own umask, and names the variables that a reboot took', async ({
  app,
  sandbox,
}) => {
  installFixture(sandbox, 'v2', sandbox.dataDir)
  mkdirSync(join(sandbox.home, 'project'))
  const [{ id, ...listed }] = await app.cli('ls')
  // It was paused when the machine went down.
  expect(listed).toMatchObject({ paused: false, memoryLimitMiB: 500 })
  await app.launch()
  expect(await app.ledger()).toMatchObject([{ action: 'pause', name: 'staged' }])
  await app.cli('send', 'staged', 'echo "woke in ${PWD##*/} with $(umask)"')
  await expect(app.terminal(id).node).toContainText(
    /stage is test.*server: STAGE\..*woke in project with 0077/,
  )
  // The watcher had left these in handover.json.
  await expect(app.page.getByRole('alert')).toContainText('The tmux server was stopped')
  expect(await app.page.evaluate(() => window.tundra.attention.list())).toMatchObject([
    { id, kind: 'failed' },
  ])
})

test('a remote session in format 1 opens, with its host away and back', async ({ app, sandbox }) => {
  const sshd = await startSshd(sandbox)
  try {
    installFixture(sandbox, 'v1-remote/data', sandbox.dataDir)
    installFixture(sandbox, 'v1-remote/host', join(sshd.home, '.tundra'))
    const budget = () => readFileSync(join(sshd.dataDir(), 'log-budget-v1'), 'utf8')
    const oldBudget = budget()
    sshd.cut()
    await app.launch()
    const far = app.terminal('tmrcdwta')
    await far.expectState('unknown')
    await far.expectText('far 42')

    sshd.restore()
    await app.page.evaluate(() => window.tundra.remote.connect('box'))
    await far.expectState('asleep')
    await app.cli('wake', 'far')
    expect((await app.cli('read', 'far')).lines).toContain('far 42')
    // The log writers of an earlier release go on reading this file.
    expect(budget()).toBe(oldBudget)
  } finally {
    sshd.stop()
  }
})
