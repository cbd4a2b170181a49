import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { type Installation, openInstallation } from '../../core/installation'
import type { LiveSession, Locked } from '../../core/model/session'
import { createSession } from '../../core/sessions/create'
import { withSession } from '../../core/sessions/load'
import { Sessions } from '../../core/sessions/sessions'
import { putToSleep } from '../../core/sessions/sleep'
import { openTerminal } from '../../core/testing/agents/agent-terminal'
import { installScriptedAgent } from '../../core/testing/agents/install-scripted'
import { CLI, screenOf, test } from '../../core/testing/fixtures'
import { isAlive } from '../../core/testing/sandbox'
import { Connections } from './connections'
import { InputRouter } from './input-router'

async function routerOf(installation: Installation, sessions = new Sessions(installation)) {
  sessions.monitor.start(new Connections(installation, sessions.monitor))
  onTestFinished(() => sessions.monitor.dispose())
  await sessions.monitor.current('local')
  return new InputRouter(sessions, installation.log)
}

test('keys keep their order while there is no control client', async ({ installation, sandbox }) => {
  const { id } = await createSession(installation, { command: ['cat'] })
  const router = await routerOf(installation)
  const keys = 'abcdefghijklmnopqrstuvwxyz0123456789'

  await Promise.all(keys.split('').map((key) => router.write(id, key)))
  await expect.poll(() => screenOf(sandbox, id)).toBe(keys)
})

test('keys wake a session whose server has died unnoticed', async ({ installation, sandbox }) => {
  const { id, record } = await createSession(installation, { command: ['cat'] })
  const router = await routerOf(installation)
  process.kill(Number(sandbox.tmux('display', '-p', '#{pid}')), 'SIGKILL')
  await expect.poll(() => isAlive(record.pids[0]!)).toBe(false)

  await Promise.all(['a', 'b', 'c'].map((key) => router.write(id, key)))
  await expect.poll(() => screenOf(sandbox, id)).toMatch(/\$ abc$/)
})

test('keys wake a session that another process has put to sleep', async ({ installation, sandbox }) => {
  const { id } = await createSession(installation, {})
  const router = await routerOf(installation)
  await withSession(installation, id, (session) => putToSleep(installation, session as Locked<LiveSession>))

  await Promise.all(['a', 'b', 'c'].map((key) => router.write(id, key)))
  await expect.poll(() => screenOf(sandbox, id)).toMatch(/\$ abc$/)
})

test('keys that an agent meets with a dialog are handed back, and later ones answer it', async ({
  sandbox,
}) => {
  const agent = installScriptedAgent(sandbox)
  const installation = openInstallation(CLI, sandbox.env)
  const terminal = await openTerminal(installation, sandbox)
  await terminal.type('claude\r')
  await terminal.expectStatus('done')
  await terminal.type('hello\r')
  await terminal.expectFree()
  await terminal.hibernate()
  agent.make('wary')
  const router = await routerOf(installation)

  const keys = ['f', 'o', '\x7f', 'i', '\x1b[C', 'x'].map((key) => router.write(terminal.id, key))
  const results = await Promise.allSettled([
    ...keys,
    router.paste(terminal.id, ' é🙂'),
    router.write(terminal.id, '\r'),
  ])
  expect(results.filter(({ status }) => status === 'rejected')).toMatchObject([
    { reason: { text: 'fix é🙂', message: expect.stringMatching(/asking something.*Not sent: "fix é🙂"/s) } },
  ])
  await router.write(terminal.id, '\r')
  await terminal.expectFree()
})

test('keys that fail one after another are handed back together', async ({ installation, sandbox }) => {
  const { id } = await createSession(installation, {})
  await expect.poll(() => screenOf(sandbox, id)).toMatch(/\S/)
  await withSession(installation, id, (session) => putToSleep(installation, session as Locked<LiveSession>))
  const router = await routerOf(installation)
  // The wake cannot write the session's scrollback where a folder is in the way.
  mkdirSync(join(sandbox.dataDir, 'sessions', id, 'replay/in-the-way'), { recursive: true })

  await expect(router.write(id, 'ls ')).rejects.toMatchObject({ text: 'ls' })
  await expect(router.write(id, '-l')).rejects.toMatchObject({ text: 'ls -l' })
})

test('keys wait while a session is paused, and Ctrl-C drops them and resumes it', async ({
  installation,
  sandbox,
}) => {
  const elsewhere = new Sessions(installation)
  const { id } = await elsewhere.create({ command: ['sh', '-c', 'trap "echo interrupted" INT; cat; cat'] })
  await elsewhere.send(id, 'ready\r')
  await expect.poll(() => screenOf(sandbox, id)).toBe('ready\nready')
  await elsewhere.pause(id)
  const sessions = new Sessions(installation)
  const input = await routerOf(installation, sessions)

  for (const key of 'one\r') await input.write(id, key)
  expect(screenOf(sandbox, id)).toBe('ready\nready')
  await sessions.resume(id)
  await input.write(id, 'two\r')
  await expect.poll(() => screenOf(sandbox, id)).toMatch(/one[^]*two[^]*two/)

  await sessions.pause(id)
  await Promise.all(['dropped\r', '\x03'].map((keys) => input.write(id, keys)))
  await expect.poll(() => screenOf(sandbox, id)).toContain('interrupted')
  expect(screenOf(sandbox, id)).not.toContain('dropped')
})
