import { expect } from 'vitest'
import { createSession } from '../../core/sessions/create'
import { screenOf, test } from '../../core/testing/fixtures'
import { SessionMonitor } from '../sessions/session-monitor'
import { Connections } from './connections'
import { InputRouter } from './input-router'

test('keys keep their order while there is no control client', async ({ installation, sandbox }) => {
  const { id } = await createSession(installation, { command: ['cat'] })
  const monitor = new SessionMonitor(installation, new Connections(installation))
  await monitor.refresh('local')
  const router = new InputRouter(installation, monitor)
  const keys = 'abcdefghijklmnopqrstuvwxyz0123456789'

  await Promise.all(keys.split('').map((key) => router.write(id, key)))
  await expect.poll(() => screenOf(sandbox, id)).toBe(keys)
})
