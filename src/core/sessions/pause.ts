// Pausing stops a session's processes where they are.
import { LOCAL_HOST, type PausedBy, type SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import { isAsleep, isLive, type Locked, pauseOf, pidOf, type Session } from '../model/session'
import { isServerAsleep } from '../on-demand/placeholder'
import { readProcesses } from '../processes/process-table'
import { continueProcesses, type ProcessId, stopProcesses } from '../processes/stop'
import { ownerOf } from './end'
import { loadSession } from './load'
import { lockSession, requireRecord, updateRecord } from './record'
import { settleStart } from './starting'

export interface PauseRequest {
  by: PausedBy
  /** It follows "Paused because", as in "it grew by 600 MB in 20 s". */
  reason: string
  /** How much memory the host had left, for a pause that is to lift when there is more. */
  availableBytes?: number
}

export const BY_HAND: PauseRequest = { by: 'user', reason: 'you asked' }

async function isStillTrue(installation: Installation, known: Session): Promise<boolean> {
  if (!isLive(known) || known.record !== requireRecord(installation, known.id)) return false
  const pid = pidOf(known) ?? 0
  return (await readProcesses(known.server.host, [pid])).get(pid)?.parent === known.pane.pid
}

/**
 * Like `withSession`, but it uses the session as it is `known` from the last poll if the kernel confirms that.
 * A runaway must be stopped at once, and tmux may be busy with its output.
 */
export function withSessionAtOnce<T>(
  installation: Installation,
  id: SessionId,
  known: Session | undefined,
  work: (session: Locked<Session>) => Promise<T>,
): Promise<T> {
  return lockSession(installation, id, async (locked) => {
    if (known && (await isStillTrue(installation, known))) return work({ ...known, id: locked })
    await settleStart(installation, locked)
    return work(await loadSession(installation, locked))
  })
}

async function requirePausable(session: Session): Promise<void> {
  const { id, outage } = session
  if (outage) throw new Error(`Session ${id} cannot be paused, because its host cannot be reached`)
  if (isAsleep(session) || (await isServerAsleep(session)))
    throw new Error(`Session ${id} is asleep, so there is nothing to pause`)
  // tmux continues a pane's first process as soon as it stops, which is harmless only if that is our wrapper.
  if (isLive(session) && session.pane.pid === pidOf(session))
    throw new Error(`Session ${id} was not started by Tundra, and cannot be paused until it has slept once`)
}

/**
 * Each process is in the record before it is stopped, so that a resume finds it whatever happens to the caller.
 * Pausing a paused session stops whatever the first attempt missed. Gives the reason as it was recorded.
 */
export async function pauseSession(
  installation: Installation,
  session: Locked<Session>,
  request: PauseRequest,
): Promise<string> {
  await requirePausable(session)
  const { id, server, pane } = session
  const earlier = pauseOf(session)
  // A pause that never lifts itself must not become one that does.
  const pause = earlier && request.by === 'pressure' ? earlier : { ...request, at: Date.now() }
  let processes: ProcessId[] = session.record.paused?.processes ?? []
  const save = (reason: string): Promise<unknown> =>
    updateRecord(installation, id, { paused: { ...pause, reason, processes } })

  let isSaved = false
  const unstoppable = await stopProcesses(server.processes, ownerOf(id, [pane]), {
    spare: pane ? [pane.pid] : [],
    // The caller may run inside the session, and so may the app.
    spareTreeOf: server.host.id === LOCAL_HOST ? process.pid : null,
    record(batch) {
      const added = new Set(batch.map(({ pid }) => pid))
      processes = [...processes.filter(({ pid }) => !added.has(pid)), ...batch]
      isSaved = true
      return save(pause.reason)
    },
  })
  if (!isSaved && !earlier && session.ended)
    throw new Error(`Session ${id} has finished, so there is nothing to pause`)
  const names = unstoppable.map(({ name, pid }) => `${name} (pid ${pid})`).join(', ')
  const reason = names && pause !== earlier ? `${pause.reason}, but ${names} would not stop` : pause.reason
  if (!isSaved || reason !== pause.reason) await save(reason)
  return reason
}

/** False if it was not paused. The record is cleared last, so that a resume that is cut short can be repeated. */
export async function resumeSession(
  installation: Installation,
  { id, record, server }: Locked<Session>,
): Promise<boolean> {
  if (!record.paused) return false
  await continueProcesses(server.host, record.paused.processes)
  await updateRecord(installation, id, { paused: undefined, resumedAt: Date.now() })
  return true
}
