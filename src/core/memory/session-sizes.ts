import { LOCAL_HOST, type SessionId } from '../../shared/session'
import { findOwnedProcesses } from '../processes/ownership'
import { readProcesses } from '../processes/process-table'
import { ownerOf } from '../sessions/end'
import type { Session } from '../sessions/session'
import { measureProcesses } from './process-memory'
import { treesWithoutPanes } from './report'

/**
 * The bytes of each session that has a process, and nothing else of a report; `null` if they cannot be measured.
 * All must be on one host. The app may have been started from one of them, and is not counted.
 */
export async function measureSessions(
  sessions: Session[],
  appPid: number,
): Promise<Map<SessionId, number> | null> {
  const host = sessions[0]?.server.host
  if (!host) return new Map()
  try {
    const table = await readProcesses(host)
    const owners = sessions.map(({ id, pane }) => ownerOf(id, [pane]))
    const app = treesWithoutPanes(table, host.id === LOCAL_HOST ? [appPid] : [], owners)
    const owned = [...(await findOwnedProcesses(host, table, owners))]
      .map(([id, all]) => ({ id, pids: all.filter((entry) => !app.has(entry)).map(({ pid }) => pid) }))
      .filter(({ pids }) => pids.length > 0)
    const footprints = await measureProcesses(
      host,
      owned.flatMap(({ pids }) => pids),
    )
    const sum = (pids: number[]): number =>
      pids.reduce((bytes, pid) => bytes + (footprints.get(pid)?.memoryBytes ?? 0), 0)
    return new Map(owned.map(({ id, pids }) => [id, sum(pids)]))
  } catch {
    return null
  }
}
