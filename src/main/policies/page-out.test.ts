import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { LiveWork } from '../../core/sessions/live-work'
import { defaultSettings } from '../../shared/settings'
import { pageOutProgram, QuietPrograms } from './page-out'
import { minutes, type Paging, type SessionFacts } from './policy'
import { dueSteps } from './timers'

const MIB = 2 ** 20
const NOW = 1_800_000_000_000
const LONG_AGO = NOW - minutes(600)

const work = (kind: LiveWork['kind']): LiveWork => ({ kind, description: kind })
const server = (changes: Partial<SessionFacts> = {}, paging: Partial<Paging> = {}) =>
  ({
    id: 'server',
    state: 'running',
    settings: defaultSettings,
    offScreenSince: LONG_AGO,
    previewSince: null,
    parked: null,
    lastTypedAt: null,
    agentChangedAt: null,
    lastOutputAt: LONG_AGO,
    liveWork: work('program'),
    paging: { movableBytes: 300 * MIB, quietSince: LONG_AGO, pagedOutAt: 0, timesPagedOut: 0, ...paging },
    ...changes,
  }) as SessionFacts
const decide = (session: SessionFacts, timerScale = 1) => pageOutProgram.decide(session, NOW, timerScale)
const dueIn = (count: number) => ({ kind: 'later', action: 'page-out', at: NOW + minutes(count) })

test.for(['program', 'editor', 'agent', 'draft'] as const)('a quiet %s is paged out', (kind) => {
  expect(dueSteps([server({ liveWork: work(kind) })], NOW, 1)).toMatchObject([
    { action: 'page-out', reason: expect.stringMatching(/^off screen and quiet for 10 ?h/) },
  ])
})

test('output, a key or work for the processor starts the ten minutes again, and pressure shortens them', () => {
  const recently = NOW - minutes(4)
  const sessions = [
    server({ lastOutputAt: recently }),
    server({ lastTypedAt: recently }),
    server({}, { quietSince: recently }),
  ]
  expect(sessions.map((session) => decide(session))).toEqual([dueIn(6), dueIn(6), dueIn(6)])
  expect(sessions.map((session) => decide(session, 0.1).kind)).toEqual(['act', 'act', 'act'])
  expect(decide(server({ agentChangedAt: LONG_AGO, lastOutputAt: NOW })).kind).toBe('act')
})

test('no hurry overrides a guard', () => {
  const guarded = [
    server({ paging: undefined }),
    server({ offScreenSince: null }),
    server({ isPaused: true }),
    server({ settings: { ...defaultSettings, pageOutIdleMinutes: null } }),
    ...(['pinned', 'attached', 'unmeasured'] as const).map((kind) => server({ liveWork: work(kind) })),
    server({}, { quietSince: null }),
    server({}, { movableBytes: 10 * MIB }),
  ]
  fc.assert(
    fc.property(fc.constantFrom(...guarded), fc.double({ min: 0, max: 1, noNaN: true }), (session, scale) => {
      expect(decide(session, scale).kind).toBe('keep')
    }),
  )
})

function watch() {
  const use = { cpuMs: 0, movableBytes: 300 * MIB, memoryBytes: 0, swapBytes: 0, heldBytes: 0 }
  const reads: string[][] = []
  const quiet = new QuietPrograms(async (ids) => (reads.push(ids), new Map([['server', { ...use }]])))
  /** Takes a sample this many seconds before now, and gives since when it has been quiet. */
  async function sample(secondsAgo: number, cpuMs: number) {
    use.cpuMs = cpuMs
    await quiet.sample(['server'], NOW - secondsAgo * 1000)
    const { quietSince } = quiet.of('server')!
    return quietSince && (NOW - quietSince) / 1000
  }
  return { quiet, reads, sample }
}

test("a silent build is not quiet, an idle server's timers are, and a woken session starts afresh", async () => {
  const { sample } = watch()
  expect(await sample(300, 1000)).toBeNull()
  expect(await sample(240, 31_000)).toBeNull()
  expect(await sample(180, 31_600)).toBe(240)
  // One timer's work, seen in the check just before a step.
  expect(await sample(179.9, 31_650)).toBe(240)
  expect(await sample(179, 32_500)).toBeNull()
  expect(await sample(120, 32_600)).toBe(179)
  expect(await sample(60, 5)).toBeNull()
})

test('memory that comes back unused waits twice as long each time, until somebody uses the program', async () => {
  const { quiet, sample } = watch()
  await sample(9000, 0)
  await sample(8000, 0)
  const facts = (changes: Partial<SessionFacts> = {}) => server({ paging: quiet.of('server'), ...changes })
  const waits = [1, 2, 3].map(() => (quiet.notePagedOut(facts(), NOW - minutes(1)), decide(facts())))
  expect(waits).toEqual([dueIn(19), dueIn(39), dueIn(79)])
  expect(decide(facts({ lastTypedAt: NOW }))).toEqual(dueIn(10))
})

test('cgroups are read once a minute, and more often only for a short timer', async () => {
  for (const [timer, count] of [
    [10, 2],
    [null, 2],
    [0.5, 24],
  ] as const) {
    const { quiet, reads } = watch()
    for (let at = 0; at < minutes(2); at += 5000) await quiet.sampleIfDue(['server'], () => timer, NOW + at)
    expect(reads).toHaveLength(count)
  }
})
