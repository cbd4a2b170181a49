import type { SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import type { Pane } from '../tmux/panes'
import { readRecord } from './record'
import { joinRecords, loadSession, type Session } from './session'

/** Asking tmux starts a process, which is too much for every turn of a wait. */
const PANE_LIFETIME_MS = 250

const recentPanes = new Map<string, { pane: Pane; launchedAt: number; seenAt: number }>()

/** Notes a session that was just loaded, for `recentSession`. */
export function remember<T extends Session>(session: T): T {
  const { dir, pane, record } = session
  const now = performance.now()
  for (const [key, { seenAt }] of recentPanes) if (now - seenAt > PANE_LIFETIME_MS) recentPanes.delete(key)
  if (pane) recentPanes.set(dir, { pane, launchedAt: record.launchedAt, seenAt: now })
  else recentPanes.delete(dir)
  return session
}

/**
 * A session for watching and reading, never for acting on. Its record and its ending are current;
 * its pane can be a moment old, and a finished session comes without one.
 */
export async function recentSession(installation: Installation, id: SessionId): Promise<Session> {
  const record = readRecord(installation, id)
  if (!record) throw new Error(`No session has the id ${id}`)
  const session = (await joinRecords(await installation.server(record.host), [record], []))[0]!
  if (session.ended) return session
  const known = recentPanes.get(session.dir)
  const isRecent =
    known?.launchedAt === record.launchedAt && performance.now() - known.seenAt < PANE_LIFETIME_MS
  return isRecent ? { ...session, pane: known.pane } : remember(await loadSession(installation, id))
}
