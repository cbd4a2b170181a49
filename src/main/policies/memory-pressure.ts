import { CRITICAL_BELOW, WARNING_BELOW } from '../../core/memory/pressure'
import { formatBytes, type HostMemory } from '../../shared/memory'
import { touchesOnlyViewer } from '../../shared/reclamation'
import type { SessionId } from '../../shared/session'
import { minutes, type SessionFacts } from './policy'
import { dueSteps, type Step } from './timers'

const MIB = 2 ** 20
export const PRESSURE_TIMER_SCALE = 0.1
/** About what an xterm holds. Its share of the renderer can only be measured by releasing it. */
const VIEWER_BYTES = 8 * MIB
/** About what is gained of a heap that goes to zram, which keeps the rest. */
const PAGED_OUT_SHARE = 0.7
const RECENTLY_TYPED_MS = minutes(5)
/** A pause has not been enough once memory is still critical after this long, or has fallen below `LAST_SHARE`. */
const PAUSE_TRIAL_MS = 10_000
const LAST_SHARE = 0.02
/** The OS can report pressure with plenty available. Then this share of memory is taken as the shortfall. */
const LEAST_SHORTFALL = 0.02

export interface Situation {
  /** `null` when it could not be read, which is never pressure. */
  host: HostMemory | null
  /** How many samples running have been critical. */
  criticalSamples: number
  budgetBytes: number | null
  /** How much more room it would take for every pause for pressure to lift. */
  awaitedBytes: number
}

/** The session that has grown most in the last minutes. */
export interface Blamed {
  id: SessionId
  pausedAt: number | null
  /** A session, this one or another, is about to be paused. */
  isPauseDue: boolean
}

export interface Circumstances {
  /** `null` if no session has been growing. */
  blamed: Blamed | null
  /** False for a step that has just failed. */
  mayTry: (step: Step) => boolean
}

export type Relief = { kind: 'none' } | { kind: 'step'; step: Step } | { kind: 'ask'; about: SessionFacts }

const sizeOf = ({ memoryBytes }: SessionFacts): number => memoryBytes ?? 0
const total = (sessions: SessionFacts[]): number =>
  sessions.reduce((sum, session) => sum + sizeOf(session), 0)

export function gainOf({ action, session }: Step): number {
  if (action === 'page-out') return Math.round((session.paging?.movableBytes ?? 0) * PAGED_OUT_SHARE)
  return action === 'release' ? VIEWER_BYTES : action === 'detach' ? 0 : sizeOf(session)
}

function shortfall({ totalBytes, availableBytes }: HostMemory, line: number): number {
  return Math.max(totalBytes * line - availableBytes, totalBytes * LEAST_SHORTFALL)
}

function needOf(
  sessions: SessionFacts[],
  { host, budgetBytes, awaitedBytes }: Situation,
): { bytes: number; why: string; isBudget: boolean } | null {
  if (host && host.pressure !== 'normal') {
    return { bytes: shortfall(host, WARNING_BELOW), why: 'memory was short', isBudget: false }
  }
  if (awaitedBytes > 0)
    return { bytes: awaitedBytes, why: 'a paused session was waiting for room', isBudget: false }
  const excess = budgetBytes === null ? 0 : total(sessions) - budgetBytes
  return excess > 0
    ? { bytes: excess, why: `sessions were over the ${formatBytes(budgetBytes ?? 0)} budget`, isBudget: true }
    : null
}

export function mayEnd(session: SessionFacts, now: number): boolean {
  const { settings, isAttended, offScreenSince, focused, lastTypedAt, liveWork } = session
  if (!settings.memoryPressureKillEnabled || !isAttended || offScreenSince === null || focused) return false
  if (lastTypedAt !== null && now - lastTypedAt < RECENTLY_TYPED_MS) return false
  return liveWork === null || liveWork.kind === 'program' || liveWork.kind === 'environment'
}

/** Ends the session that is to blame, and no other. If it is protected, the user is asked. */
function lastResort(
  sessions: SessionFacts[],
  host: HostMemory,
  now: number,
  { blamed, mayTry }: Circumstances,
): Relief {
  const critical = `memory was critical, with ${formatBytes(host.availableBytes)} left`
  const ending = (session: SessionFacts, why: string): Step => ({
    session,
    action: 'end',
    reason: `${critical}, and ${why}`,
  })
  const mayTake = (step: Step): boolean => mayEnd(step.session, now) && mayTry(step)
  const matters = Math.min(100 * MIB, host.totalBytes * LEAST_SHORTFALL)
  const large = sessions.filter((session) => sizeOf(session) >= matters).sort((a, b) => sizeOf(b) - sizeOf(a))
  const needed = shortfall(host, CRITICAL_BELOW)

  if (blamed) {
    const { id, pausedAt, isPauseDue } = blamed
    const isOnTrial =
      pausedAt !== null &&
      now - pausedAt < PAUSE_TRIAL_MS &&
      host.availableBytes >= host.totalBytes * LAST_SHARE
    const session = large.find((each) => each.id === id)
    if (isPauseDue || isOnTrial || !session) return { kind: 'none' }
    const step = ending(session, pausedAt === null ? 'it had grown the most' : 'pausing it was not enough')
    return mayTake(step) && sizeOf(session) >= needed
      ? { kind: 'step', step }
      : { kind: 'ask', about: session }
  }

  const steps = large
    .map((session) => ending(session, 'it was the largest session out of sight'))
    .filter(mayTake)
  const [step] = steps
  if (step && total(steps.map(({ session }) => session)) >= needed) return { kind: 'step', step }
  const [largest] = large
  return largest && total(large) >= needed ? { kind: 'ask', about: largest } : { kind: 'none' }
}

const isWorthwhile = (gain: number, need: number): boolean => gain >= Math.min(VIEWER_BYTES, need / 20)

/** The sessions whose timers are shortened at the moment. */
export function withShortenedTimers(all: SessionFacts[], situation: Situation): Set<SessionFacts> {
  const sessions = all.filter(({ remote }) => !remote)
  const need = needOf(sessions, situation)
  return new Set(sessions.filter((session) => need && isWorthwhile(sizeOf(session), need.bytes)))
}

/** The one next step under pressure. The runner takes it, measures again, and asks again. Pauses are decided in pausing.ts. */
export function nextRelief(
  all: SessionFacts[],
  situation: Situation,
  now: number,
  circumstances: Circumstances = { blamed: null, mayTry: () => true },
): Relief {
  const sessions = all.filter(({ remote }) => !remote)
  const need = needOf(sessions, situation)
  if (!need) return { kind: 'none' }

  const steps = dueSteps(sessions, now, PRESSURE_TIMER_SCALE).filter(
    // The budget counts sessions' processes, which releasing a viewer does not shrink.
    (step) =>
      circumstances.mayTry(step) &&
      isWorthwhile(gainOf(step), need.bytes) &&
      !(need.isBudget && touchesOnlyViewer(step.action)),
  )
  const [step] = steps
    .filter(({ action }) => action === steps[0]?.action)
    .sort((a, b) => gainOf(b) - gainOf(a))
  if (step) return { kind: 'step', step: { ...step, reason: `${need.why}; ${step.reason}` } }

  const { host, criticalSamples } = situation
  return host?.pressure === 'critical' && criticalSamples >= 2
    ? lastResort(sessions, host, now, circumstances)
    : { kind: 'none' }
}
