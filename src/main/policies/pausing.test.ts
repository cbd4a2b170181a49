// The pause policies against a simulated machine, read as often as the monitor reads a real one.
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { decidePressure } from '../../core/memory/pressure'
import type { HostMemory, SizeSample } from '../../shared/memory'
import { addSample } from './growth'
import { msUntilNextRead } from './memory-monitor'
import { allowedBytes, type GrowthFacts, hasRoomAgain, liftDelayMs, nextPause, toBlame } from './pausing'

const MIB = 2 ** 20
const TOTAL = 16_000 * MIB
const START = 1_800_000_000_000
/** How long a simulated pause takes to stop a program. */
const STOPPING_MS = 300

/** A program's share of all memory after it has run for this many seconds. */
type Course = (seconds: number) => number

function hostWith(usedShare: number): HostMemory {
  const capacity = { totalBytes: TOTAL, availableBytes: Math.max(0, 1 - usedShare) * TOTAL }
  return { ...capacity, pressure: decidePressure(capacity, { some: 0, full: 0 }) }
}

/** `outside` is the memory that belongs to no session. */
function simulate(courses: Record<string, Course>, outside: Course, seconds: number, pinned = '') {
  const sessions = Object.keys(courses).map((id): GrowthFacts => ({
    id,
    mayBePaused: id !== pinned,
    pause: null,
    resumedAt: null,
    sizes: [],
  }))
  let [used, leastRoom, blamed] = [[] as SizeSample[], 1, null as string | null]
  for (let now = START; now < START + seconds * 1000 && leastRoom > 0;) {
    const shares = sessions.map(({ id, pause }) =>
      courses[id]!((Math.min(now, (pause?.at ?? now) + STOPPING_MS) - START) / 1000),
    )
    const host = hostWith(shares.reduce((a, b) => a + b, outside((now - START) / 1000)))
    leastRoom = Math.min(leastRoom, host.availableBytes / TOTAL)
    used = addSample(used, { at: now, bytes: TOTAL - host.availableBytes })
    for (const [at, session] of sessions.entries())
      session.sizes = addSample(session.sizes, { at: now, bytes: shares[at]! * TOTAL })
    const room = { host, used, isMac: false, isRelieving: false }
    const step = nextPause(sessions, room, now)
    for (const session of sessions) if (session.id === step?.id) session.pause ??= { by: 'pressure', at: now }
    blamed = toBlame(sessions, room, now)?.id ?? null
    now += msUntilNextRead(host)
  }
  return { paused: sessions.flatMap(({ id, pause }) => (pause ? id : [])), leastRoom, blamed }
}

const LEAKS_FROM = 12
const share = (least: number, most: number) =>
  fc.integer({ min: least * 1000, max: most * 1000 }).map((thousandths) => thousandths / 1000)

/** It takes its memory in half a second at its start, and may then go up and down between collections. */
const anyServer = fc
  .record({ size: share(0.02, 0.2), startsAt: fc.nat(LEAKS_FROM - 3), swing: fc.constantFrom(0, 0.002) })
  .map(({ size, startsAt, swing }): Course => (seconds) => {
    const age = seconds - startsAt
    return age <= 0 ? 0 : size * Math.min(1, age * 2) - swing * Math.min(1, age) * (1 - (age % 1))
  })

/** It grows smoothly, or in steps. */
const anyLeak = (fastest: number) =>
  fc.record({ rate: share(0.01, fastest), stepSeconds: fc.constantFrom(0.01, 0.1, 0.25, 0.5) }).map(
    ({ rate, stepSeconds }): Course =>
      (seconds) =>
        Math.floor(Math.max(0, seconds - LEAKS_FROM) / stepSeconds) * stepSeconds * rate,
  )

const named = (servers: Course[]) => Object.fromEntries(servers.map((course, at) => [`server${at}`, course]))
/** What is left outside the sessions, so that this much room remains before anything leaks. */
const leaving = (room: number, servers: Course[]): Course => {
  const taken = servers.reduce((sum, course) => sum + course(LEAKS_FROM), 0)
  return () => Math.max(0, 1 - room - taken)
}
const anyServers = fc.array(anyServer, { maxLength: 3 })

test('a leak of up to a tenth of memory a second is paused in time, and no steady session is', () => {
  fc.assert(
    fc.property(anyServers, anyLeak(0.1), share(0.18, 0.4), (servers, leak, room) => {
      const outcome = simulate({ ...named(servers), leak }, leaving(room, servers), 55)
      expect(outcome).toMatchObject({ paused: ['leak'], blamed: 'leak' })
      expect(outcome.leastRoom).toBeGreaterThan(0.02)
    }),
  )
})

test('two leaks are both paused', () => {
  fc.assert(
    fc.property(anyServers, anyLeak(0.05), anyLeak(0.05), share(0.18, 0.4), (servers, one, other, room) => {
      const { paused, leastRoom } = simulate({ ...named(servers), one, other }, leaving(room, servers), 40)
      expect(paused).toEqual(['one', 'other'])
      expect(leastRoom).toBeGreaterThan(0)
    }),
    { numRuns: 40 },
  )
})

test('when a pinned session or another program takes the room, no steady session is paused for it', () => {
  fc.assert(
    fc.property(anyServers, anyLeak(0.1), share(0.18, 0.4), (servers, leak, room) => {
      const outside = leaving(room, servers)
      const pinned = simulate({ ...named(servers), leak }, outside, 55, 'leak')
      expect(pinned).toMatchObject({ paused: [], blamed: 'leak' })
      const stranger = simulate(named(servers), (seconds) => outside(seconds) + leak(seconds), 55)
      expect(stranger).toMatchObject({ paused: [], blamed: null })
    }),
    { numRuns: 40 },
  )
})

test('growth that leaves room to spare is not paused', () => {
  expect(simulate({ build: (seconds) => Math.min(0.7, seconds * 0.1) }, () => 0.1, 20).paused).toEqual([])
})

test('a healthy Mac with little available pauses nothing, and one whose kernel calls it critical does', () => {
  const sizes = [0, 1, 2, 3].map((step) => ({ at: START + step * 2000, bytes: step * 1000 * MIB }))
  const sessions = [{ id: 'leak', mayBePaused: true, pause: null, resumedAt: null, sizes }]
  const used = sizes.map(({ at, bytes }) => ({ at, bytes: bytes + 12_500 * MIB }))
  const pausedAt = (pressure: HostMemory['pressure']) => {
    const host = { totalBytes: TOTAL, availableBytes: 500 * MIB, pressure }
    return nextPause(sessions, { host, used, isMac: true, isRelieving: false }, START + 6000)
  }
  expect([pausedAt('normal'), pausedAt('critical')]).toEqual([
    null,
    { id: 'leak', reason: 'it grew by 2.9 GB in 6 s, with 500 MB of memory left' },
  ])
})

test('only a pause for pressure lifts, only with clearly more room than it left, and ever more slowly', () => {
  fc.assert(
    fc.property(share(0, 0.175), share(0, 1), (then, room) => {
      const lifts = (by: 'user' | 'limit' | 'pressure') =>
        hasRoomAgain(
          { by, at: START, availableBytes: then * TOTAL },
          { host: hostWith(1 - room), isMac: false },
        )
      expect([lifts('user'), lifts('limit')]).toEqual([false, false])
      if (room < then + 0.09 || room < 0.19) expect(lifts('pressure')).toBe(false)
      if (room > 0.3) expect(lifts('pressure')).toBe(true)
    }),
  )
  expect([0, 1, 2, 9].map(liftDelayMs)).toEqual([5000, 20_000, 80_000, 600_000])
})

test('a session that is resumed over its limit may grow by a tenth of the limit', () => {
  expect([allowedBytes(200, null), allowedBytes(200, 250 * MIB)]).toEqual([200 * MIB, 270 * MIB])
})
