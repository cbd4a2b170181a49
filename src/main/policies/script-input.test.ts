import { expect } from 'vitest'
import { createSession } from '../../core/sessions/create'
import { sendInput } from '../../core/sessions/input'
import { describeSessions } from '../../core/sessions/summary'
import { test } from '../../core/testing/fixtures'
import { defaultSettings } from '../../shared/settings'
import type { Services } from '../services'
import { Presence } from '../sessions/presence'
import { AwakeClock } from './awake-clock'
import { factsReader, withLiveWork } from './facts'
import { mayEnd } from './memory-pressure'
import { minutes } from './policy'

test("a script's input keeps the pressure killer off a session for five minutes", async ({
  installation,
}) => {
  const sessions = await describeSessions([await createSession(installation, { command: ['cat'] })])
  // An app that shows nothing, and into which nobody has typed.
  const services = {
    installation,
    presence: new Presence(),
    clock: new AwakeClock(Date.now()),
    monitor: { all: () => [] },
    input: { lastTypedAt: () => null },
    settingsOf: () => defaultSettings,
  } as unknown as Services
  async function mayEndAfter(ms: number) {
    const [facts] = await withLiveWork(sessions.map(factsReader(services)), sessions)
    return mayEnd(facts!, Date.now() + ms)
  }
  expect(await mayEndAfter(0)).toBe(true)

  await sendInput(installation, sessions[0]!.id, 'work\r')

  expect(await mayEndAfter(minutes(3))).toBe(false)
  expect(await mayEndAfter(minutes(6))).toBe(true)
})
