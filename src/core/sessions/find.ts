import { LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import { readRecord, readRecords } from './record'
import { listSessions } from './session'
import { describeSessions } from './summary'

async function findByName(installation: Installation, name: string): Promise<SessionId> {
  const { sessions } = await listSessions(installation, LOCAL_HOST)
  const given = sessions.filter(({ record }) => record.name === name)
  const named =
    given.length > 0
      ? given
      : (await describeSessions(sessions)).filter(({ summary }) => summary.name === name)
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
  const records = /^\d+$/.test(reference) ? readRecords(installation) : []
  const byPid = records.findLast(({ pids }) => pids.includes(Number(reference)))
  return byPid?.id ?? findByName(installation, reference)
}
