import pTimeout from 'p-timeout'
import { messageOf } from '../../shared/errors'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import { hostsOf, type Session } from '../model/session'
import { sessionDir } from '../storage/data-dir'
import { type DescribedSession, describeSessions, describeUnreachable } from './describe'
import { listSessions } from './load'
import { readRecord, readRecords } from './record'

/** A listing does not wait longer than this for a host to let us in. */
const CONNECT_MS = 5000

export type Wanted = (session: Pick<Session, 'record' | 'ended'>) => boolean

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

/** A name that was given comes before a default title, and for those this machine comes before other hosts. */
async function sessionsNamed(
  installation: Installation,
  name: string,
): Promise<Pick<Session, 'id' | 'ended'>[]> {
  const given = (await readRecords(installation)).filter((record) => record.name === name)
  if (given.length === 1) return given
  if (given.length > 1) return describeEveryHost(installation, ({ record }) => record.name === name)
  const titled = async (isLocal: boolean): Promise<Session[]> => {
    const sessions = await describeEveryHost(
      installation,
      ({ record }) => (record.host === LOCAL_HOST) === isLocal,
    )
    return sessions.filter(({ summary }) => summary.name === name)
  }
  const here = await titled(true)
  return here.length > 0 ? here : titled(false)
}

async function findByName(installation: Installation, name: string): Promise<SessionId> {
  const named = await sessionsNamed(installation, name)
  // A name is free for use again once its session has finished.
  const unfinished = named.filter(({ ended }) => !ended)
  const [first, ...others] = (unfinished.length > 0 ? unfinished : named).map(({ id }) => id)
  if (!first) throw new Error(`No session has the id, name or pid "${name}"`)
  if (others.length === 0) return first
  throw new Error(`The name "${name}" is ambiguous. Use one of these ids: ${[first, ...others].join(', ')}`)
}

/** The session that an id, a pid or a name refers to. Of sessions that have had the same pid, the newest. */
export async function findSession(installation: Installation, reference: string): Promise<SessionId> {
  if (readRecord(installation, reference)) return reference
  const records = /^\d+$/.test(reference) ? await readRecords(installation) : []
  const byPid = records.filter(({ pids }) => pids.includes(Number(reference)))
  const unfinished = byPid.filter(({ ended }) => !ended)
  if (hostsOf(unfinished).length > 1) {
    const ids = unfinished.map(({ id }) => id).join(', ')
    throw new Error(`The pid ${reference} is in use on several hosts. Use one of these ids: ${ids}`)
  }
  return byPid.at(-1)?.id ?? findByName(installation, reference)
}
