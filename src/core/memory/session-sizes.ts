import { LOCAL_HOST, type SessionId } from '../../shared/session'
import { readCensus } from '../processes/families'
import type { ProcessInfo } from '../processes/process-table'
import { ownerOf } from '../sessions/end'
import type { Session } from '../sessions/session'
import { attributeProcesses } from './attribution'
import { measureProcesses } from './process-memory'

/**
 * The bytes of each session that has a process, and nothing else of a report; `null` if they cannot be measured.
 * All must be on one host.
 */
export async function measureSessions(
  sessions: Session[],
  appPid: number,
): Promise<Map<SessionId, number> | null> {
  const host = sessions[0]?.server.host
  if (!host) return new Map()
  try {
    const table = await readCensus(host)
    const owners = sessions.map(({ id, pane }) => ownerOf(id, [pane]))
    const { owned } = await attributeProcesses(host, table, owners, host.id === LOCAL_HOST ? [appPid] : [])
    const footprints = await measureProcesses(
      host,
      [...owned.values()].flat().map(({ pid }) => pid),
    )
    const sum = (processes: ProcessInfo[]): number =>
      processes.reduce((bytes, { pid }) => bytes + (footprints.get(pid)?.memoryBytes ?? 0), 0)
    return new Map([...owned].map(([id, processes]) => [id, sum(processes)]))
  } catch {
    return null
  }
}
