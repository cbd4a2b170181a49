import { LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import { describeEveryHost, hostsOf } from './every-host'
import { readRecord, readRecords } from './record'
import type { Session } from './session'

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
