import { expect } from 'vitest'
import type { Installation } from '../../core/installation'
import { createSession } from '../../core/sessions/create'
import { type LiveSession, withSession } from '../../core/sessions/session'
import { putToSleep } from '../../core/sessions/sleep'
import { screenOf, test } from '../../core/testing/fixtures'
import { isAlive } from '../../core/testing/sandbox'
import { SessionMonitor } from '../sessions/session-monitor'
import { Connections } from './connections'
import { InputRouter } from './input-router'

async function routerOf(installation: Installation) {
  const monitor = new SessionMonitor(installation, new Connections(installation))
  await monitor.refresh('local')
  return new InputRouter(installation, monitor)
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
  await withSession(installation, id, (session) => putToSleep(installation, session as LiveSession))

  await Promise.all(['a', 'b', 'c'].map((key) => router.write(id, key)))
  await expect.poll(() => screenOf(sandbox, id)).toMatch(/\$ abc$/)
})
