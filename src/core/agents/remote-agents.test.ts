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
  const terminal = await openTerminal(openInstallation(CLI, sandbox.env), sandbox, { host: 'box' })
  await terminal.type('claude\r')
  await terminal.expectStatus('done')
  await terminal.type('hello\r')
  await terminal.expectFree()
  await terminal.hibernate()
  const { state, agent } = await terminal.summary()
  expect(state).toBe('hibernated')
  await terminal.type('again\r')
  await expect
    .poll(() => readFileSync(join(sshd.home, 'chats', agent!.conversationId!), 'utf8'))
    .toBe('hello\nagain\n')
})
