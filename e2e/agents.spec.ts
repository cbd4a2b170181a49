import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { installScriptedAgent } from '../src/core/testing/agents/install-scripted'
import { expect, test } from './support/app'

test('a new agent hibernates out of sight, and resumes on a key but not on a look', async ({
  app,
  sandbox,
}) => {
  const agent = installScriptedAgent(sandbox)
  sandbox.writeSettings({ agentHibernationIdleMinutes: 0.01 })
  const shell = await app.open()
  await app.page.getByRole('button', { name: 'New agent' }).click()
  await app.page.getByRole('option', { name: 'Claude Code' }).click()
  await expect(app.terminals).toHaveCount(2)
  const terminal = app.terminal((await app.terminalIds()).find((id) => id !== shell.id)!)
  const expectWord = (word: string) => expect(terminal.node).toHaveAttribute('aria-description', word)
  await expectWord('Done')
  await terminal.run('ask')
  await expectWord('Needs you')
  await app.page.keyboard.press('Escape')
  await expectWord('Done')
  await terminal.run('hello')
  await terminal.expectText('answered hello')
  const conversation = (await terminal.session()).agent?.conversationId

  await app.pan(5000, 0)
  await terminal.expectState('hibernated', 30_000)
  await expect
    .poll(() => app.page.evaluate(() => window.tundra.sessionMemory.ledger()))
    .toContainEqual(expect.objectContaining({ action: 'hibernate', failure: null }))
  await app.pan(-5000, 0)
  await terminal.expectText('answered hello')
  await terminal.focus()
  expect(await app.cli('ls')).toContainEqual(
    expect.objectContaining({ id: terminal.id, state: 'hibernated' }),
  )
  await app.page.keyboard.type('again\n')
  await expect.poll(() => agent.chat(conversation)).toEqual(['ask', 'hello', 'again'])
  await expectWord('Done')

  const panel = await app.openMemoryPanel()
  await panel.getByRole('button', { name: 'Hibernate' }).click()
  await terminal.expectState('hibernated')
  await app.page.keyboard.press('Escape')

  agent.make('wary')
  await terminal.focus()
  await terminal.run('fix the build')
  await expect(app.page.getByText(/is asking something first.*Not sent: "fix the build"/s)).toBeVisible()
  await app.page.getByRole('button', { name: 'Copy my text' }).click()
  await expect.poll(() => app.page.evaluate(() => window.tundra.app.readClipboard())).toBe('fix the build')
  await terminal.focus()
  await app.page.keyboard.press('Enter')
  await expectWord('Done')
  await app.page.evaluate((id) => window.tundra.agents.hibernate(id), terminal.id)
  await terminal.expectState('hibernated')

  agent.make('broken')
  await terminal.focus()
  await terminal.run('touch typed')
  await expectWord('Not resumed')
  await terminal.expectText('No conversation found')
  await terminal.node.getByRole('button', { name: 'Use shell' }).click()
  await terminal.expectState('idle')
  await terminal.run('echo $((6 * 7))')
  await terminal.expectText(/^42$/m)
  expect(existsSync(join(sandbox.home, 'typed'))).toBe(false)
})

test('a done agent hibernates as a preview unless it is selected, and keeps its screen and its place on the list', async ({
  app,
  sandbox,
}) => {
  installScriptedAgent(sandbox)
  sandbox.writeSettings({ agentHibernationIdleMinutes: 0.01 })
  const terminal = await app.open()
  const { page } = app
  await terminal.run('claude')
  await expect(terminal.node).toHaveAttribute('aria-description', 'Done')
  await app.pan(0, 0)
  await app.zoomTo(0.35)
  await expect(terminal.node).toHaveAttribute('data-detail', 'preview')
  await app.shortcut('A')
  await app.cli('send', terminal.id, 'hello')
  const outlook = () => page.evaluate((id) => window.tundra.sessionMemory.outlooks([id]), terminal.id)
  await expect.poll(outlook).toMatchObject([{ decision: { reason: 'it is selected' } }])

  await app.cli('send', terminal.id, 'work')
  await expect(terminal.node).toHaveAttribute('aria-description', 'Working')
  await app.cli('send', terminal.id, '--key', 'Escape')
  const attention = () => page.evaluate(() => window.tundra.attention.list())
  await expect.poll(attention).toMatchObject([{ kind: 'agent-done' }])
  await app.pan(0, 0)
  await terminal.expectState('hibernated', 30_000)
  expect(await attention()).toMatchObject([{ id: terminal.id, kind: 'agent-done' }])
  const [preview] = await page.evaluate((id) => window.tundra.terminal.previews([id]), terminal.id)
  expect(preview?.rows.join('\n')).toContain('answered hello')
})
