import { duration } from '../../shared/duration'
import { keep, minutes, type Policy, whenDue } from './policy'

/** A parked viewer keeps its stream, for an instant return, until it has waited too long or too many wait. */
export const park: Policy = {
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
