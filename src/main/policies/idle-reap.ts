import { duration } from '../../shared/duration'
import { idleDeadline, keep, lastActiveAt, minutes, type Policy, whenDue } from './policy'

/** Saves and ends a shell that nobody is using. */
export const idleReap: Policy = {
  action: 'sleep',
  decide(session, now, timerScale) {
    const { state, liveWork, offScreenSince, settings } = session
    if (state === 'asleep' || state === 'exited') return keep('it has no process')
    if (state === 'unknown') return keep('its host cannot be reached')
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
