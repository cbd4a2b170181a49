import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { openInstallation } from '../installation'
import { openTerminal } from '../testing/agents/agent-terminal'
import { installScriptedAgent } from '../testing/agents/install-scripted'
import { CLI, test } from '../testing/fixtures'
import { startSshd } from '../testing/sshd'

test('an agent on an SSH host hibernates and resumes', async ({ sandbox }) => {
  installScriptedAgent(sandbox)
  const sshd = await startSshd(sandbox)
  onTestFinished(() => sshd.stop())
  const installation = openInstallation(CLI, sandbox.env)
  const terminal = await openTerminal(installation, sandbox, { host: 'box' })
  await terminal.type('claude\r')
  await terminal.expectStatus('done')
  await terminal.type('hello\r')
  await terminal.expectFree()
  await terminal.hibernate()
  const { state, agent } = await terminal.summary()
  expect(state).toBe('hibernated')

  const other = await openTerminal(installation, sandbox, { host: 'box' })
  await other.type(`claude --resume ${agent!.conversationId}\r`)
  await other.expectStatus('done')
  await expect(terminal.type('no\r')).rejects.toThrow(`already open in session ${other.id}`)
  await other.type('/exit\r')
  await other.expectState('idle')

  await terminal.type('again\r')
  await expect
    .poll(() => readFileSync(join(sshd.home, 'chats', agent!.conversationId!), 'utf8'))
    .toBe('hello\nagain\n')
})
