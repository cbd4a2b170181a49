import { basename } from 'node:path'
import type { HostId, Outage, SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import { sessionDir } from '../storage/data-dir'
import type { TmuxServer } from '../tmux/server'
import { readRecords, type SessionRecord } from './record'
import type { Session } from './session'
import { isBeingCreated } from './starting'
import { type DescribedSession, summaryOf } from './summary'

function describe(
  server: TmuxServer,
  record: SessionRecord,
  outage: Outage,
  last: DescribedSession | undefined,
): DescribedSession {
  const { id, command } = record
  const { dataDir, shell } = server.info
  const ended = record.ended ?? (last?.record.ended ? null : last?.ended) ?? null
  const session: Session = { id, record, server, dir: sessionDir(dataDir, id), pane: null, ended, outage }
  const program = last?.program ?? basename((!record.runsShell && command?.[0]) || shell)
  const cwd = last?.summary.cwd ?? record.cwd
  const summary = summaryOf(session, { program, cwd, state: ended ? 'exited' : 'unknown', agent: null })
  return { ...session, activity: null, agent: null, program, summary }
}

/** What can be said of a host's sessions without asking it: their records, and how they were last seen. */
export async function describeUnreachable(
  installation: Installation,
  host: HostId,
  outage: Outage,
  lastSeen: (id: SessionId) => DescribedSession | undefined = () => undefined,
): Promise<DescribedSession[]> {
  const records = (await readRecords(installation)).filter(
    (record) => record.host === host && !isBeingCreated(record),
  )
  if (records.length === 0) return []
  const server = await installation.server(host)
  return records.map((record) => describe(server, record, outage, lastSeen(record.id)))
}
