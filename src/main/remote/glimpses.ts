import { saveGlimpse } from '../../core/sessions/saved-screen'
import { isLive } from '../../core/sessions/session'
import type { HostId, SessionId } from '../../shared/session'
import { logProblem } from '../app/log'
import type { Services } from '../services'
import { coalesce } from '../sessions/coalesce'

const GLIMPSE_MS = 5000
/** tmux gives the time of the last output in whole seconds, by a clock that is a little off ours. */
const CLOCK_SLACK_MS = 3000

/** Keeps a recent copy of each of a host's screens on this machine, to show while the host is away. */
export function keepGlimpses({ installation, monitor }: Services, host: HostId): void {
  let savedAt = new Map<SessionId, number>()
  const saveChanged = coalesce(async () => {
    const sessions = monitor
      .all()
      .flatMap((session) => (session.record.host === host && isLive(session) ? session : []))
    savedAt = new Map(sessions.map(({ id }) => [id, savedAt.get(id) ?? 0]))
    for (const session of sessions) {
      const now = Date.now()
      if (savedAt.get(session.id)! > session.pane.lastOutputAt + CLOCK_SLACK_MS) continue
      await saveGlimpse(installation, session)
      savedAt.set(session.id, now)
    }
  })
  setInterval(() => void saveChanged().catch(logProblem), GLIMPSE_MS).unref()
}
