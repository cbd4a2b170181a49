import { withDeadline } from '../../core/deadline'
import type { Installation } from '../../core/installation'
import { lastScreen } from '../../core/sessions/saved-screen'
import type { Session } from '../../core/sessions/session'
import type { Preview } from '../../shared/session-view'

/** A host that has stopped answering must not hold up the pictures of the others. */
const SLOW_HOST_MS = 1500

async function visibleRows(installation: Installation, session: Session): Promise<string[]> {
  const { pane, server, record } = session
  if (pane) {
    const [screen = ''] = await server.run([['capture-pane', '-pe', '-t', pane.id]])
    return screen.split('\n')
  }
  const { data } = await lastScreen(installation, session)
  return data.split('\r\n').slice(-record.size.rows)
}

/** Pictures of screens, which need no stream and wake nothing. One that cannot be read now is left out. */
export async function readPreviews(installation: Installation, sessions: Session[]): Promise<Preview[]> {
  const results = await Promise.allSettled(
    sessions.map(async (session) => ({
      id: session.id,
      rows: await withDeadline(visibleRows(installation, session), SLOW_HOST_MS, 'The host is slow'),
    })),
  )
  return results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []))
}
