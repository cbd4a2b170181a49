import { duration } from '../../shared/duration'
import { keep, minutes, type Policy, whenDue } from './policy'

/** Disposes of an xterm that nobody has looked at for a while. A remote one is slow to get back, so it stays. */
export const offscreen: Policy = {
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
