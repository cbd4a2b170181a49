import pTimeout from 'p-timeout'
import { messageOf } from '../../shared/errors'
import { type HostId, LOCAL_HOST } from '../../shared/session'
import type { Installation } from '../installation'
import { sessionDir } from '../storage/data-dir'
import { readRecords, type SessionRecord } from './record'
import { listSessions, type Session } from './session'
import { type DescribedSession, describeSessions } from './summary'
import { describeUnreachable } from './unreachable'

/** A listing does not wait longer than this for a host to let us in. */
const CONNECT_MS = 5000

type Wanted = (session: Pick<Session, 'record' | 'ended'>) => boolean

export const hostsOf = (records: SessionRecord[]): HostId[] => [...new Set(records.map(({ host }) => host))]

const reach = (installation: Installation, host: HostId): Promise<void> =>
  pTimeout(installation.connect(host), { milliseconds: CONNECT_MS, message: `${host} did not answer` })

async function describeHost(
  installation: Installation,
  host: HostId,
  wanted: Wanted,
): Promise<DescribedSession[]> {
  try {
    await reach(installation, host)
    return await describeSessions((await listSessions(installation, host)).sessions.filter(wanted))
  } catch (error) {
    if (host === LOCAL_HOST) throw error
    const outage = { problem: messageOf(error), isRetrying: false }
    return (await describeUnreachable(installation, host, outage)).filter(wanted)
  }
}

/** Oldest first. Only hosts with a wanted record are asked, and one that does not answer gives `unknown` sessions. */
export async function describeEveryHost(
  installation: Installation,
  wanted: Wanted,
): Promise<DescribedSession[]> {
  const records = (await readRecords(installation)).filter((record) =>
    wanted({ record, ended: record.ended }),
  )
  const hosts = new Set([LOCAL_HOST, ...hostsOf(records)])
  const lists = await Promise.all([...hosts].map((host) => describeHost(installation, host, wanted)))
  return lists.flat().sort((a, b) => a.record.startedAt - b.record.startedAt)
}

/** Where each session's files are, which takes no word from tmux; and why any host could not be reached. */
export async function locateEverySession(
  installation: Installation,
): Promise<{ sessions: Omit<Session, 'pane' | 'ended'>[]; problems: string[] }> {
  const records = await readRecords(installation)
  const problems: string[] = []
  const lists = hostsOf(records).map(async (host) => {
    try {
      await reach(installation, host)
      const servers = await installation.servers(host)
      return records
        .filter((record) => record.host === host)
        .map((record) => ({
          id: record.id,
          record,
          server: servers.named(record.server),
          dir: sessionDir(servers.info.dataDir, record.id),
        }))
    } catch (error) {
      problems.push(messageOf(error))
      return []
    }
  })
  return { sessions: (await Promise.all(lists)).flat(), problems }
}

/** Why each of these sessions' hosts could not be asked. */
export const problemsOf = (sessions: Session[]): string[] => [
  ...new Set(sessions.flatMap(({ outage }) => outage?.problem ?? [])),
]
