import type { HostId } from '../../shared/session'
import type { Installation } from '../installation'
import { killWindows } from '../tmux/panes'
import { lastPlace } from './end'
import { updateRecord } from './record'
import { saveScreen } from './saved-screen'
import { listSessions, type Session, withSession } from './session'

/** Moves a dead pane's screen and exit code to disk, and frees the pane. */
export function collectDeadPane(installation: Installation, { id }: Session): Promise<void> {
  return withSession(installation, id, async (session) => {
    const { pane, server, ended } = session
    if (!pane?.dead) return
    await saveScreen(installation, session, pane)
    await updateRecord(installation, id, { ...lastPlace(session), ended })
    await killWindows(server, [pane])
  })
}

/** Whoever creates a session calls this afterwards, so that the limits hold with the app closed. */
export async function tidySessions(installation: Installation, host: HostId): Promise<void> {
  const { sessions } = await listSessions(installation, host)
  for (const session of sessions) if (session.pane?.dead) await collectDeadPane(installation, session)
}
