import { withDeadline } from '../../core/deadline'
import type { Installation } from '../../core/installation'
import { lastScreen } from '../../core/sessions/saved-screen'
import type { Session } from '../../core/sessions/session'
import type { Command } from '../../core/tmux/command'
import type { Pane } from '../../core/tmux/panes'
import { LOCAL_HOST } from '../../shared/session'
import type { Preview } from '../../shared/session-view'

/** A host that has stopped answering must not hold up the pictures of the others. */
const SLOW_HOST_MS = 1500

const captureOf = ({ id }: Pane): Command => ['capture-pane', '-pe', '-t', id]

/** This machine's screens, in one call. None if that fails, as it does when one pane has just gone. */
async function localScreens(sessions: Session[]): Promise<Map<string, string | undefined>> {
  const local = sessions.filter(({ pane, record }) => pane && record.host === LOCAL_HOST)
  const screens = await local[0]?.server.capture(local.map(({ pane }) => captureOf(pane!))).catch(() => [])
  return new Map(local.map(({ id }, at) => [id, screens?.[at]]))
}

async function visibleRows(installation: Installation, session: Session): Promise<string[]> {
  const { pane, server, record } = session
  if (pane) {
    const [screen = ''] = await server.run([captureOf(pane)])
    return screen.split('\n')
  }
  const { data } = await lastScreen(installation, session)
  return data.split('\r\n').slice(-record.size.rows)
}

/** Pictures of screens, which need no stream and wake nothing. One that cannot be read now is left out. */
export async function readPreviews(installation: Installation, sessions: Session[]): Promise<Preview[]> {
  const screens = await localScreens(sessions)
  const results = await Promise.allSettled(
    sessions.map(async (session) => ({
      id: session.id,
      rows:
        screens.get(session.id)?.split('\n') ??
        (await withDeadline(visibleRows(installation, session), SLOW_HOST_MS, 'The host is slow')),
    })),
  )
  return results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []))
}
