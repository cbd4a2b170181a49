import { utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Notification } from 'electron'
import { installScriptedAgent } from '../src/core/testing/agents/install-scripted'
import { expect, test } from './support/app'

type Desktop = typeof globalThis & { shown: Notification[] }

test('what happens out of sight is listed, announced, and one shortcut away', async ({ app, sandbox }) => {
  installScriptedAgent(sandbox)
  const first = await app.open()
  const second = await app.newTerminal()
  // A virtual display has no notification server.
  await app.electron.evaluate(({ Notification }) => {
    const shown: Notification[] = ((globalThis as Desktop).shown = [])
    Notification.prototype.show = function () {
      shown.push(this)
    }
  })
  const announced = () => app.electron.evaluate(() => (globalThis as Desktop).shown.map(({ body }) => body))
  const listed = async () =>
    (await app.page.evaluate(() => window.tundra.attention.list())).map(({ kind }) => kind)
  await app.pan(5000, 0)

  await app.cli('send', first.id, 'claude')
  await expect(first.node).toHaveAttribute('aria-description', 'Done')
  await app.cli('send', first.id, 'ask')
  await expect.poll(listed).toEqual(['agent-asks'])
  await app.cli('send', second.id, String.raw`printf '\a'`)
  await expect.poll(listed).toEqual(['agent-asks', 'bell'])
  await app.cli('send', second.id, 'until test -e go; do sleep 0.1; done; false')
  await second.expectState('running')
  const longAgo = new Date(Date.now() - 120_000)
  utimesSync(join(sandbox.dataDir, 'sessions', second.id, 'shell-command'), longAgo, longAgo)
  writeFileSync(join(sandbox.home, 'go'), '')
  await expect.poll(listed).toEqual(['agent-asks', 'failed'])
  expect(await announced()).toEqual([
    'Needs your answer',
    'Rang the bell',
    expect.stringMatching(/^Exit 1 after/),
  ])

  await app.page.getByRole('button', { name: '2 need you' }).click()
  await expect(app.page.getByRole('menuitem').first()).toContainText('Needs your answer')
  await app.page.keyboard.press('Escape')
  await app.electron.evaluate(() => void (globalThis as Desktop).shown.at(-1)!.emit('click'))
  await expect(second.node).toHaveAttribute('data-focused')
  await expect.poll(listed).toEqual(['agent-asks'])
  await app.settled()
  await second.run("read -p 'Go on? '")
  await expect.poll(listed).toEqual(['agent-asks', 'program-asks'])
  await app.shortcut('J')
  await expect(first.node).toHaveAttribute('data-focused')
  await app.page.keyboard.press('Escape')
  await expect.poll(listed).toEqual(['program-asks'])

  await app.page.evaluate(() => window.tundra.settings.set('desktopNotifications', false))
  await app.settled()
  await app.pan(5000, 0)
  await app.cli('send', first.id, 'work')
  await expect(first.node).toHaveAttribute('aria-description', 'Working')
  await app.cli('send', first.id, '--key', 'Escape')
  await expect.poll(listed).toEqual(['program-asks', 'agent-done'])
  expect(await announced()).toHaveLength(3)

  await app.electron.evaluate(() => {
    for (const refused of (globalThis as Desktop).shown) refused.emit('failed', {}, 'Not allowed')
  })
  await expect(app.page.getByText('The system answered: Not allowed.')).toHaveCount(1)
})

test('a long command that finishes on an answer is no news', async ({ app, sandbox }) => {
  const asking = await app.open()
  await asking.run("read -p 'Go on? '")
  const other = await app.newTerminal()
  await app.shortcut('L')
  await app.zoomTo(0.35)
  const longAgo = new Date(Date.now() - 120_000)
  utimesSync(join(sandbox.dataDir, 'sessions', asking.id, 'shell-command'), longAgo, longAgo)
  await app.page.getByPlaceholder('Go on?').press('Enter')
  await asking.expectState('idle')

  await app.cli('send', other.id, String.raw`printf '\a'`)
  const listed = () => app.page.evaluate(() => window.tundra.attention.list())
  await expect.poll(listed).toMatchObject([{ id: other.id, kind: 'bell' }])
})
