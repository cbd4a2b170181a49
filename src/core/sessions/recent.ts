import type { SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import { readProcesses } from '../processes/process-table'
import type { Pane } from '../tmux/panes'
import { requireRecord } from './record'
import { joinRecords, loadSession, type Session } from './session'

/** A shell's folder and program are taken from its pane, so that pane goes out of date. A command's are not. */
const SHELL_PANE_LIFETIME_MS = 250
const MOST_REMEMBERED = 1000

const panes = new Map<string, { pane: Pane; seenAt: number }>()

/** Notes a session that was just loaded, for `recentSession`. */
export function remember<T extends Session>(session: T): T {
  if (panes.size >= MOST_REMEMBERED) panes.clear()
  if (session.pane) panes.set(session.dir, { pane: session.pane, seenAt: performance.now() })
  return session
}

async function confirmedPane({ dir, record, server }: Session): Promise<Pane | null> {
  if (record.starting) return null
  const [known, pid] = [panes.get(dir), record.pids.at(-1)]
  if (!known || !pid || (record.runsShell && performance.now() - known.seenAt > SHELL_PANE_LIFETIME_MS))
    return null
  const command = (await readProcesses(server.host, [pid])).get(pid)
  return command?.parent === known.pane.pid ? known.pane : null
}

/**
 * `loadSession` without starting a tmux client, wherever the kernel confirms that the pane seen earlier still
 * runs the command. That pane's size, title and times can be old, and a finished session comes without one.
 */
export async function recentSession(installation: Installation, id: SessionId): Promise<Session> {
  const record = requireRecord(installation, id)
  const session = (await joinRecords(await installation.servers(record.host), [record], []))[0]!
  if (session.ended) return session
  const pane = await confirmedPane(session)
  return pane ? { ...session, pane } : remember(await loadSession(installation, id))
}
