import { cpSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Sandbox } from '../src/core/testing/sandbox'
import { expect, test } from './support/app'

/** A fixture is a data dir as that format's release left it at a reboot, with @ROOT@ for the sandbox. */
function installFixture({ dataDir, root, home }: Sandbox, version: string) {
  cpSync(join('e2e/fixtures', version), dataDir, { recursive: true })
  for (const name of readdirSync(dataDir, { recursive: true, encoding: 'utf8' })) {
    const path = join(dataDir, name)
    if (statSync(path).isFile())
      writeFileSync(path, readFileSync(path, 'latin1').replaceAll('@ROOT@', root), 'latin1')
  }
  for (const folder of ['project', 'site']) mkdirSync(join(home, folder))
}

test('everything stored in format 1 opens whole', async ({ app, sandbox }) => {
  installFixture(sandbox, 'v1')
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
  await expect(app.terminals).toContainText(['slept 日本語', 'before the reboot', 'answered hello'])
  expect(await page.evaluate(() => window.tundra.settings.get())).toMatchObject({ fontSize: 12 })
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
