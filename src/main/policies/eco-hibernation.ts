import { duration } from '../../shared/duration'
import { idleDeadline, keep, minutes, type Policy, whenDue } from './policy'

/** Quits an agent CLI that is done, and keeps its shell. Its guards are in the session's live work. */
export const ecoHibernation: Policy = {
  action: 'hibernate',
  decide({ agentChangedAt, liveWork, lastTypedAt, offScreenSince, settings }, now, timerScale) {
    if (agentChangedAt === null) return keep('it has no agent running')
    if (liveWork && !liveWork.canHibernate) return keep(liveWork.description)
    const idleMinutes = settings.agentHibernationEnabled ? settings.agentHibernationIdleMinutes : null
    if (idleMinutes === null) return keep('hibernation is turned off')
    if (offScreenSince === null) return keep('it is on screen')
    // Not its last output: a status line with a clock would keep it awake for ever.
    const activeAt = Math.max(agentChangedAt, lastTypedAt ?? 0)
    const dueAt = idleDeadline(activeAt, offScreenSince, minutes(idleMinutes) * timerScale)
    const reason = `done and idle for ${duration(Math.max(0, now - activeAt))}`
    return whenDue('hibernate', timerScale === 0 ? now : dueAt, now, reason)
  },
}
