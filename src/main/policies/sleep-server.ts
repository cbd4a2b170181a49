import { duration } from '../../shared/duration'
import { keep, minutes, type Policy, whenDue } from './policy'

/** Stops a server that the user has let start on demand. It is no loss on screen either: a connection brings it back. */
export const sleepServer: Policy = {
  action: 'sleep',
  decide({ server, isPaused, lastTypedAt, settings }, now, timerScale) {
    if (!server) return keep('it has no on-demand server running')
    if (isPaused) return keep('it is paused')
    if (server.keptBecause) return keep(server.keptBecause)
    if (settings.onDemandIdleMinutes === null) return keep('stopping idle servers is turned off')
    const usedAt = Math.max(server.lastUsedAt, lastTypedAt ?? 0)
    const dueAt = timerScale === 0 ? now : usedAt + minutes(settings.onDemandIdleMinutes) * timerScale
    return whenDue(
      'sleep',
      dueAt,
      now,
      `its server had no connection for ${duration(Math.max(0, now - usedAt))}`,
    )
  },
}
