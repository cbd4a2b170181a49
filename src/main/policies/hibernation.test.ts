import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { LiveWork } from '../../core/sessions/live-work'
import { defaultSettings, type Settings } from '../../shared/settings'
import { mayEnd } from './memory-pressure'
import { minutes, type SessionFacts } from './policy'
import { dueSteps, outlookOf } from './timers'

const NOW = minutes(1000)
const done: LiveWork = { kind: 'program', description: 'Codex is open', canHibernate: true }

const agent = (facts: Partial<SessionFacts> = {}, settings: Partial<Settings> = {}): SessionFacts => ({
  id: 'taaaaaaa',
  name: 'codex',
  state: 'waiting',
  remote: false,
  isPaused: false,
  settings: { ...defaultSettings, ...settings },
  isAttended: true,
  offScreenSince: 0,
  previewSince: null,
  selected: false,
  focused: false,
  parked: null,
  lastTypedAt: null,
  lastOutputAt: 0,
  agentChangedAt: 0,
  liveWork: done,
  memoryBytes: null,
  ...facts,
})

test.for([
  [agent({ lastOutputAt: NOW }), { kind: 'act', action: 'hibernate' }],
  [agent({ agentChangedAt: NOW }), { kind: 'later', action: 'hibernate', at: NOW + minutes(30) }],
  [agent({ lastTypedAt: NOW - minutes(10) }), { kind: 'later', at: NOW + minutes(20) }],
  [agent({ offScreenSince: null }), { reason: 'it is on screen' }],
  [agent({ offScreenSince: null, previewSince: 0 }), { kind: 'act', action: 'hibernate' }],
  [agent({ offScreenSince: null, previewSince: NOW }), { kind: 'later', at: NOW + minutes(1) }],
  [agent({ offScreenSince: null, previewSince: 0, selected: true }), { reason: 'it is selected' }],
  [agent({}, { agentHibernationEnabled: false }), { reason: 'hibernation is turned off' }],
  [agent({}, { agentHibernationIdleMinutes: null }), { reason: 'hibernation is turned off' }],
  [agent({ state: 'hibernated', agentChangedAt: null, liveWork: null }), { kind: 'act', action: 'sleep' }],
] as const)('outlook %#: $1', ([facts, outlook]) => {
  expect(outlookOf(facts, NOW, 1)).toMatchObject(outlook)
})

test('no timer and no pressure touches an agent that is kept, and the outlook says why', () => {
  const kinds = fc.constantFrom<LiveWork['kind']>('agent', 'pinned', 'attached', 'unmeasured', 'editor')
  fc.assert(
    fc.property(
      kinds,
      fc.constantFrom(0, 0.1, 1),
      fc.boolean(),
      (kind, timerScale, idleReapRunningPrograms) => {
        const facts = agent({ liveWork: { kind, description: 'why' } }, { idleReapRunningPrograms })
        expect(dueSteps([facts], NOW, timerScale)).toEqual([])
        expect(mayEnd(facts, NOW)).toBe(false)
        expect(outlookOf(facts, NOW, timerScale)).toEqual({ kind: 'keep', reason: 'why' })
      },
    ),
  )
})
