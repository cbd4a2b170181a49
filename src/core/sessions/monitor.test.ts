import fc from 'fast-check'
import { expect } from 'vitest'
import { createSession } from './create'
import { updateRecord } from './record'
import { test } from '../testing/fixtures'
import { LOCAL_HOST } from '../../shared/session'
import { isDue, HostPoll } from './monitor'

test('whatever its state, a session is read again while its last output is recent', () => {
  const state = fc.constantFrom('idle', 'running', 'waiting', 'hibernated', 'asleep', 'exited' as const)
  fc.assert(
    fc.property(state, fc.integer({ min: -5000, max: 1999 }), fc.nat(), (state, silentMs, at) =>
      isDue({ state, at, silentMs }, at),
    ),
  )
})

test('a silent program is read at least every five seconds, and an idle shell never', () => {
  fc.assert(
    fc.property(fc.integer({ min: 2000 }), fc.nat(), (silentMs, at) => {
      expect(isDue({ state: 'running', at, silentMs }, at + 5000)).toBe(true)
      expect(isDue({ state: 'running', at, silentMs }, at + 100)).toBe(false)
      expect(isDue({ state: 'idle', at, silentMs }, at + 3_600_000)).toBe(false)
    }),
  )
})

test('only a session that has changed is described again', async ({ installation, sandbox }) => {
  const [still, moving] = await Promise.all([
    createSession(installation, {}),
    createSession(installation, {}),
  ])
  const watch = new HostPoll(installation, LOCAL_HOST)
  const look = async (id: string) => (await watch.describe()).find((session) => session.id === id)!
  for (const { id } of [still, moving])
    await expect.poll(async () => (await look(id)) === (await look(id)), { timeout: 15_000 }).toBe(true)
  const before = await look(still.id)

  sandbox.tmux('send-keys', '-t', moving.pane.id, 'sleep 600', 'Enter')
  await expect.poll(async () => (await look(moving.id)).summary.state).toBe('running')
  await updateRecord(installation, moving.id, { name: 'renamed' })
  expect((await look(moving.id)).summary.name).toBe('renamed')
  sandbox.tmux('kill-window', '-t', moving.pane.window)
  expect((await look(moving.id)).pane).toBeNull()
  expect(await look(still.id)).toBe(before)
})
