import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import type { LiveWork } from '../../core/sessions/live-work'
import { defaultSettings } from '../../shared/settings'
import { AwakeClock } from './facts'
import {
  type Blamed,
  nextRelief,
  PRESSURE_TIMER_SCALE,
  type Situation,
  withShortenedTimers,
} from './memory-pressure'
import { minutes, type SessionFacts } from './policy'
import { dueSteps, outlookOf } from './timers'

const MIB = 2 ** 20
const NOW = 1_800_000_000_000
const LONG_AGO = NOW - minutes(600)

const facts = (changes: Partial<SessionFacts> = {}): SessionFacts => ({
  id: 'shell',
  name: 'shell',
  state: 'idle',
  remote: false,
  isPaused: false,
  settings: defaultSettings,
  isAttended: true,
  offScreenSince: LONG_AGO,
  previewSince: null,
  selected: false,
  focused: false,
  parked: null,
  lastTypedAt: null,
  agentChangedAt: null,
  lastOutputAt: LONG_AGO,
  liveWork: null,
  memoryBytes: 20 * MIB,
  ...changes,
})
const work = (kind: LiveWork['kind']): LiveWork => ({ kind, description: kind })
const parked = (parkedAt: number, rank = 0) => ({
  isStreaming: true,
  parkedAt,
  rank,
  rankAmongStreaming: rank,
})
const actions = (session: SessionFacts, now = NOW) => dueSteps([session], now, 1).map(({ action }) => action)

function situation(pressure: 'normal' | 'warning' | 'critical', changes: Partial<Situation> = {}): Situation {
  const availableBytes = { normal: 4000, warning: 700, critical: 200 }[pressure] * MIB
  return {
    host: { totalBytes: 8000 * MIB, availableBytes, pressure },
    criticalSamples: 2,
    budgetBytes: null,
    awaitedBytes: 0,
    ...changes,
  }
}

function reliefOf(sessions: SessionFacts[], given: Situation, blamed: Blamed | null = null) {
  const relief = nextRelief(sessions, given, NOW, { blamed, mayTry: () => true })
  return relief.kind === 'step'
    ? `${relief.step.action} ${relief.step.session.id}`
    : relief.kind === 'ask'
      ? `ask ${relief.about.id}`
      : 'none'
}

describe('timers', () => {
  test('climb the ladder at their default times', () => {
    const session = facts({ offScreenSince: NOW, lastOutputAt: NOW, parked: parked(NOW) })
    expect([4.9, 5, 10, 30].map((after) => actions(session, NOW + minutes(after)))).toEqual([
      [],
      ['detach'],
      ['detach', 'release'],
      ['detach', 'release', 'sleep'],
    ])
    expect(outlookOf(session, NOW, 1)).toEqual({ kind: 'later', action: 'sleep', at: NOW + minutes(30) })
  })

  test('too many parked viewers go at once, and a selected or remote one is not released on a timer', () => {
    const busy = { liveWork: work('program') }
    expect([11, 12, 24].map((rank) => actions(facts({ ...busy, parked: parked(NOW, rank) })))).toEqual([
      [],
      ['detach'],
      ['detach', 'release'],
    ])
    expect(actions(facts({ ...busy, parked: parked(LONG_AGO), selected: true }))).toEqual(['detach'])
    expect(actions(facts({ ...busy, parked: parked(LONG_AGO), remote: true }))).toEqual(['detach'])
  })

  test('a night with the lid closed is not idle time', () => {
    const clock = new AwakeClock(NOW)
    const morning = NOW + minutes(480)
    clock.tick(morning)
    const session = facts({
      lastOutputAt: clock.shift(NOW - minutes(10)),
      offScreenSince: clock.shift(LONG_AGO),
    })
    expect(outlookOf(session, morning, 1)).toEqual({
      kind: 'later',
      action: 'sleep',
      at: morning + minutes(20),
    })
    expect(clock.shift(morning + 1)).toBe(morning + 1)
  })
})

describe('pressure', () => {
  const hog = (id: string, mebibytes: number, changes: Partial<SessionFacts> = {}) =>
    facts({ id, state: 'running', liveWork: work('program'), memoryBytes: mebibytes * MIB, ...changes })

  test('takes the cheapest step first, and ends a session only when critical twice', () => {
    const shell = facts({ lastOutputAt: NOW - minutes(4) })
    const viewed = hog('viewed', 10, { parked: parked(NOW - minutes(2)) })
    expect(reliefOf([hog('big', 900), shell, viewed], situation('normal'))).toBe('none')
    expect(reliefOf([hog('big', 900), shell, viewed], situation('critical'))).toBe('release viewed')
    expect(reliefOf([hog('big', 900), shell], situation('critical'))).toBe('sleep shell')
    expect(reliefOf([hog('big', 900)], situation('warning'))).toBe('none')
    expect(reliefOf([hog('big', 900)], situation('critical', { criticalSamples: 1 }))).toBe('none')
    expect(reliefOf([hog('less', 500), hog('big', 900)], situation('critical'))).toBe('end big')
  })

  test('skips a step that frees next to nothing, and a policy that is off', () => {
    expect(reliefOf([facts({ memoryBytes: MIB })], situation('warning'))).toBe('none')
    expect(
      reliefOf([facts({ settings: { ...defaultSettings, idleReapMinutes: null } })], situation('warning')),
    ).toBe('none')
  })

  test('ends the session that is to blame, once a pause has not been enough', () => {
    const sessions = [hog('steady', 900), hog('leak', 500, { lastOutputAt: NOW })]
    const after = (pausedAt: number | null, isPauseDue = false) =>
      reliefOf(sessions, situation('critical'), { id: 'leak', pausedAt, isPauseDue })
    expect([after(null, true), after(NOW - 1000), after(NOW - 11_000)]).toEqual(['none', 'none', 'end leak'])
  })

  test('never ends another session than the one to blame, whatever protects that', () => {
    const anyHog = fc.record({
      memoryBytes: fc.nat(3000).map((size) => size * MIB),
      offScreenSince: fc.option(fc.constant(LONG_AGO), { freq: 3 }),
      isAttended: fc.boolean(),
      liveWork: fc.constantFrom(work('program'), work('program'), work('pinned'), work('editor')),
    })
    const seen = new Set<string>()
    fc.assert(
      fc.property(fc.array(anyHog, { minLength: 1 }), fc.option(fc.nat(60_000)), (hogs, pausedMs) => {
        const sessions = hogs.map((changes, at) => hog(`s${at}`, 0, changes))
        const blamed = { id: 's0', pausedAt: pausedMs === null ? null : NOW - pausedMs, isPauseDue: false }
        const relief = reliefOf(sessions, situation('critical'), blamed)
        const { offScreenSince, isAttended, liveWork } = hogs[0]!
        const isProtected = offScreenSince === null || !isAttended || liveWork.kind !== 'program'
        expect(['none', 'ask s0', ...(isProtected ? [] : ['end s0'])]).toContain(relief)
        seen.add(relief)
      }),
    )
    expect(seen.size).toBe(3)
  })

  test('no timer takes a paused session, even one that may end silent programs', () => {
    const settings = { ...defaultSettings, idleReapRunningPrograms: true }
    expect(dueSteps([hog('paused', 900, { isPaused: true, settings })], NOW, 0)).toEqual([])
  })

  test('ends nothing when that would not help', () => {
    expect(reliefOf([hog('tiny', 20), hog('small', 120)], situation('critical'))).toBe('none')
    expect(
      reliefOf([hog('small', 120), hog('seen', 3000, { offScreenSince: null })], situation('critical')),
    ).toBe('ask seen')
  })

  test.each<Partial<SessionFacts>>([
    { offScreenSince: null },
    { focused: true },
    { lastTypedAt: NOW - minutes(4) },
    { settings: { ...defaultSettings, memoryPressureKillEnabled: false } },
    ...(['pinned', 'attached', 'editor', 'draft', 'unmeasured'] as const).map((kind) => ({
      liveWork: work(kind),
    })),
  ])('asks instead of ending a protected session (%#)', (guard) => {
    expect(reliefOf([hog('big', 900, guard)], situation('critical'))).toBe('ask big')
  })

  test('a session that was paused early brings on the safe steps, and never an ending', () => {
    const waiting = situation('normal', { awaitedBytes: 300 * MIB })
    expect(reliefOf([hog('big', 900), facts({ lastOutputAt: NOW - minutes(4) })], waiting)).toBe(
      'sleep shell',
    )
    expect(reliefOf([hog('big', 900)], waiting)).toBe('none')
  })

  test('a budget hurries the safe steps and never ends anything', () => {
    const overBudget = situation('normal', { budgetBytes: 100 * MIB })
    expect(reliefOf([hog('big', 900), facts({ lastOutputAt: NOW - minutes(4) })], overBudget)).toBe(
      'sleep shell',
    )
    expect(reliefOf([hog('big', 900)], overBudget)).toBe('none')
    const sessions = [hog('big', 900), facts(), facts({ id: 'tiny', memoryBytes: MIB })]
    expect([...withShortenedTimers(sessions, overBudget)].map(({ id }) => id)).toEqual(['big', 'shell'])
  })
})

describe('over random histories', () => {
  const timer = fc.option(fc.constantFrom(0.01, 0.5, 5, 30, 525_600))
  const anySettings = fc
    .record({
      terminalParkMinutes: timer,
      offscreenTerminalMinutes: timer,
      idleReapMinutes: timer,
      terminalParkMax: fc.nat(2),
      idleReapRunningPrograms: fc.boolean(),
    })
    .map((chosen) => ({ ...defaultSettings, ...chosen }))
  const kinds = fc.option(
    fc.constantFrom('program', 'editor', 'draft', 'environment', 'pinned', 'attached', 'unmeasured'),
    { freq: 2 },
  )
  const anyEvent = fc.record({
    after: fc.constantFrom(0.001, 0.4, 3, 31, 10_000).map(minutes),
    who: fc.nat(3),
    what: fc.constantFrom('show', 'leave', 'type', 'print', 'work', 'measure'),
    kind: kinds,
    mebibytes: fc.option(fc.nat(3000)),
    pressure: fc.option(fc.constantFrom('normal', 'warning', 'critical')),
  })
  type Event = typeof anyEvent extends fc.Arbitrary<infer T> ? T : never

  function happen(session: SessionFacts, { what, kind, mebibytes }: Event, now: number) {
    if (what === 'show') Object.assign(session, { offScreenSince: null, parked: null })
    if (what === 'leave' && session.offScreenSince === null)
      Object.assign(session, { offScreenSince: now, parked: parked(now) })
    if (what === 'type') Object.assign(session, { lastTypedAt: now, state: 'idle' })
    if (what === 'print') session.lastOutputAt = now
    if (what === 'work') session.liveWork = kind && work(kind)
    if (what === 'measure') session.memoryBytes = mebibytes && mebibytes * MIB
  }

  function sweep(sessions: SessionFacts[], now: number, timerScale: number) {
    const steps = dueSteps(sessions, now, timerScale)
    for (const { session, action } of steps) {
      if (action === 'sleep') session.state = 'asleep'
      session.parked =
        action === 'detach' && session.parked ? { ...session.parked, isStreaming: false } : null
    }
    return steps
  }

  function property(
    check: (sessions: SessionFacts[], event: Event, now: number) => void,
    atEnd?: (sessions: SessionFacts[], now: number) => void,
  ) {
    fc.assert(
      fc.property(anySettings, fc.array(anyEvent, { maxLength: 60, size: 'max' }), (settings, events) => {
        const sessions = [0, 1, 2, 3].map((at) =>
          facts({ id: `s${at}`, settings, offScreenSince: null, lastOutputAt: NOW }),
        )
        let now = NOW
        for (const event of events) {
          now += event.after
          happen(sessions[event.who]!, event, now)
          check(sessions, event, now)
        }
        atEnd?.(sessions, now)
      }),
      { numRuns: 300 },
    )
  }

  test('no timer ends a session that has live work, is on screen or was just active', () => {
    let slept = 0
    property((sessions, { pressure }, now) => {
      const timerScale = pressure === 'warning' ? PRESSURE_TIMER_SCALE : 1
      for (const { session, action } of sweep(sessions, now, timerScale)) {
        if (action !== 'sleep') continue
        slept++
        const { liveWork, settings, offScreenSince, lastOutputAt, lastTypedAt } = session
        expect(settings.idleReapRunningPrograms ? [undefined, 'program'] : [undefined]).toContain(
          liveWork?.kind,
        )
        expect(offScreenSince).not.toBeNull()
        expect(now - Math.max(lastOutputAt, lastTypedAt ?? 0)).toBeGreaterThanOrEqual(
          minutes(settings.idleReapMinutes ?? Infinity) * timerScale - 1,
        )
      }
    })
    expect(slept).toBeGreaterThan(50)
  })

  test('a failed measurement never causes an action', () => {
    property((sessions, { pressure }, now) => {
      const relief = nextRelief(
        sessions,
        pressure ? situation(pressure) : situation('normal', { host: null }),
        now,
      )
      if (!pressure) expect(relief.kind).toBe('none')
      if (relief.kind !== 'step' || relief.step.action === 'release') return
      expect(relief.step.session.memoryBytes).not.toBeNull()
      expect(relief.step.session.liveWork?.kind).not.toBe('unmeasured')
    })
  })

  test('whatever is eligible is reclaimed in the end', () => {
    property(
      (sessions, _event, now) => sweep(sessions, now, 1),
      (sessions, now) => {
        sweep(sessions, now + minutes(525_600), 1)
        for (const { offScreenSince, settings, liveWork, state, parked: viewer } of sessions) {
          if (offScreenSince === null) continue
          if (settings.terminalParkMinutes !== null) expect(viewer?.isStreaming).toBeFalsy()
          if (settings.offscreenTerminalMinutes !== null) expect(viewer).toBeNull()
          if (settings.idleReapMinutes !== null && !liveWork) expect(state).toBe('asleep')
        }
      },
    )
  })
})
