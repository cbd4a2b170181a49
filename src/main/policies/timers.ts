import { duration } from '../../shared/duration'
import { type Decision, type ReclaimAction, touchesOnlyViewer } from '../../shared/reclamation'
import { pageOutProgram } from './page-out'
import { idleDeadline, keep, lastActiveAt, minutes, type Policy, type SessionFacts, whenDue } from './policy'
import { sleepServer } from './sleep-server'

/** A parked viewer keeps its stream, for an instant return, until it has waited too long or too many wait. */
const stopStreaming: Policy = {
  action: 'detach',
  decide({ parked, settings }, now, timerScale) {
    if (!parked?.isStreaming) return keep('it has no parked stream')
    if (parked.rankAmongStreaming >= settings.terminalParkMax) {
      return {
        kind: 'act',
        action: 'detach',
        reason: `more than ${settings.terminalParkMax} terminals were parked`,
      }
    }
    if (settings.terminalParkMinutes === null) return keep('the park timer is off')
    const dueAt = parked.parkedAt + minutes(settings.terminalParkMinutes) * timerScale
    return whenDue('detach', dueAt, now, `parked for ${duration(now - parked.parkedAt)}`)
  },
}

/** Disposes of an xterm that nobody has looked at for a while. A remote one is slow to get back, so it stays. */
const releaseViewer: Policy = {
  action: 'release',
  decide({ parked, settings, selected, focused, remote }, now, timerScale) {
    if (!parked) return keep('it has no parked viewer')
    if (focused) return keep('it has the keyboard')
    const most = settings.terminalParkMax * 2
    if (parked.rank >= most)
      return { kind: 'act', action: 'release', reason: `more than ${most} viewers were held` }
    if (selected) return keep('it is selected')
    if (remote) return keep('it is remote')
    if (settings.offscreenTerminalMinutes === null) return keep('the off-screen timer is off')
    const dueAt = parked.parkedAt + minutes(settings.offscreenTerminalMinutes) * timerScale
    return whenDue('release', dueAt, now, `out of view for ${duration(now - parked.parkedAt)}`)
  },
}

/** Quits an agent CLI that is done, and keeps its shell. The session's live work says whether that would lose anything. */
const hibernateAgent: Policy = {
  action: 'hibernate',
  decide(session, now, timerScale) {
    const { agentChangedAt, liveWork, lastTypedAt, offScreenSince, previewSince, selected, settings } =
      session
    if (agentChangedAt === null) return keep('it has no agent running')
    if (session.isPaused) return keep('it is paused')
    if (liveWork && !liveWork.canHibernate) return keep(liveWork.description)
    const idleMinutes = settings.agentHibernationEnabled ? settings.agentHibernationIdleMinutes : null
    if (idleMinutes === null) return keep('hibernation is turned off')
    // A preview shows the agent's last screen either way, so watching from an overview keeps nothing awake.
    const unusedSince = offScreenSince ?? previewSince
    if (unusedSince === null) return keep('it is on screen')
    if (offScreenSince === null && selected) return keep('it is selected')
    // Not its last output: a status line with a clock would keep it awake for ever.
    const activeAt = Math.max(agentChangedAt, lastTypedAt ?? 0)
    const dueAt = idleDeadline(activeAt, unusedSince, minutes(idleMinutes) * timerScale)
    const reason = `done and idle for ${duration(Math.max(0, now - activeAt))}`
    return whenDue('hibernate', timerScale === 0 ? now : dueAt, now, reason)
  },
}

/** Saves and ends a shell that nobody is using. */
const sleepShell: Policy = {
  action: 'sleep',
  decide(session, now, timerScale) {
    const { state, liveWork, offScreenSince, settings } = session
    if (state === 'asleep' || state === 'exited') return keep('it has no process')
    if (state === 'unknown') return keep('its host cannot be reached')
    if (session.isPaused) return keep('it is paused')
    const mayEnd = liveWork?.kind === 'program' && settings.idleReapRunningPrograms
    if (liveWork && !mayEnd) return keep(liveWork.description)
    if (settings.idleReapMinutes === null) return keep('sleeping is turned off')
    if (offScreenSince === null) return keep('it is on screen')
    const activeAt = lastActiveAt(session)
    const dueAt = idleDeadline(activeAt, offScreenSince, minutes(settings.idleReapMinutes) * timerScale)
    return whenDue(
      'sleep',
      timerScale === 0 ? now : dueAt,
      now,
      `idle for ${duration(Math.max(0, now - activeAt))}`,
    )
  },
}

/** The policies that act on a timer, in order of what they cost the user. */
const timerPolicies: Policy[] = [
  stopStreaming,
  releaseViewer,
  hibernateAgent,
  sleepShell,
  sleepServer,
  pageOutProgram,
]

export interface Step {
  session: SessionFacts
  action: ReclaimAction
  reason: string
}

/** Cheapest first. Each policy is asked by itself, so no timer can disable another. */
export function dueSteps(sessions: SessionFacts[], now: number, timerScale: number): Step[] {
  return timerPolicies.flatMap((policy) =>
    sessions.flatMap((session) => {
      const decision = policy.decide(session, now, timerScale)
      return decision.kind === 'act' ? { session, action: decision.action, reason: decision.reason } : []
    }),
  )
}

/** What happens next to the session's processes, else why nothing does. */
export function outlookOf(session: SessionFacts, now: number, timerScale: number): Decision {
  const decisions = timerPolicies
    .filter(({ action }) => !touchesOnlyViewer(action))
    .map((policy) => policy.decide(session, now, timerScale))
  const nearest = session.server ? sleepServer : session.agentChangedAt === null ? sleepShell : hibernateAgent
  return (
    decisions.find(({ kind }) => kind === 'act') ??
    decisions.find(({ kind }) => kind === 'later') ??
    nearest.decide(session, now, timerScale)
  )
}
