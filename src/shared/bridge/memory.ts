import { z } from 'zod'
import { type HostMemory, type MemoryReport, type SizeSample } from '../memory'
import type { LedgerEntry, Outlook, PlannedStep } from '../reclamation'
import { hostId, LOCAL_HOST, type SessionId, sessionId } from '../session'
import { call, event } from './declare'

const host = hostId.default(LOCAL_HOST)

export const sessionMemory = {
  measure: call(z.object({ host }).prefault({})).returns<MemoryReport>(),
  /** The bytes of each local session that has a process. Far cheaper than `measure`. */
  sizes: call().returns<Record<SessionId, number>>(),
  /** Each session's size over the last ten minutes, oldest first. A remote one has sizes only from `measure`. */
  history: call().returns<Record<SessionId, SizeSample[]>>(),
  /** Ends a session and all its processes. Takes an id, or the tmux name of a session that has no record. */
  kill: call(z.string().min(1), host).returns(),
  /** Ends one process, but only if it is that session's. Ending the session's own command ends the session. */
  endProcess: call(sessionId, z.int().positive()).returns(),
  /** Ends a session on the user's own tmux server. */
  killUserTmux: call(z.string().min(1), host).returns(),
  /** What happens next to the given sessions, or to all that are awake. */
  outlooks: call(z.array(sessionId).optional()).returns<Outlook[]>(),
  /** Newest first. */
  ledger: call().returns<LedgerEntry[]>(),
  /** The steps that are safe now, whatever their timers say. */
  planFreeing: call().returns<PlannedStep[]>(),
  /** Takes those of the planned steps that are still safe, and returns the bytes freed. */
  free: call(z.array(sessionId)).returns<number>(),
  /** `null` when the machine's memory could not be read. */
  onSample: event<HostMemory | null>(),
}
