import type { Log } from '../../core/diagnostics/log'
import { isLive } from '../../core/model/session'
import type { DescribedSession } from '../../core/sessions/describe'
import { LEAST_QUIET_MS, type Sessions } from '../../core/sessions/sessions'
import { logUnlessAway } from '../../core/tmux/errors'
import type { SessionId } from '../../shared/session'
import type { Settings } from '../../shared/settings'
import type { Viewers } from '../pty-manager/viewers'
import { minutes } from './policy'

/** With hundreds due at once, the other policies must still get their turn. */
const MOST_AT_ONCE = 50

interface Parts {
  sessions: Sessions
  viewers: Viewers
  settingsOf: (id: SessionId) => Settings
  log: Log
  /** A quit does not wait for those that are still to come. */
  isStopping: () => boolean
}

/**
 * Gives the function that lets quiet sessions with no viewer rest. That is no step in the ledger: it ends nothing,
 * and tmux hands back what it frees only later.
 */
export function restQuietSessions({
  sessions,
  viewers,
  settingsOf,
  log,
  isStopping,
}: Parts): () => Promise<void> {
  /** The time of each session's last output when it was last told to rest. */
  const told = new Map<SessionId, number>()
  sessions.monitor.on('changed', ({ removed }) => removed.forEach((id) => told.delete(id)))

  function isDue(session: DescribedSession): boolean {
    const { id, record } = session
    // A server with no name is another host's, or one whose panes the first release may still capture.
    if (!isLive(session) || !record.server || session.outage) return false
    const { lastOutputAt, attachedFromOutside } = session.pane
    if (told.get(id) === lastOutputAt || attachedFromOutside || viewers.of(id).length > 0) return false
    const quietMs = minutes(settingsOf(id).offscreenTerminalMinutes ?? Infinity)
    return Date.now() - lastOutputAt >= Math.max(quietMs, LEAST_QUIET_MS)
  }

  return async () => {
    for (const { id, pane } of sessions.monitor.all().filter(isDue).slice(0, MOST_AT_ONCE)) {
      if (isStopping()) return
      told.set(id, pane!.lastOutputAt)
      await sessions.rest(id).catch(logUnlessAway(log, 'A quiet session could not be put to rest'))
    }
  }
}
