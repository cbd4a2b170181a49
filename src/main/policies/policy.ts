import type { LiveWork } from '../../core/sessions/live-work'
import type { Decision, ReclaimAction } from '../../shared/reclamation'
import type { SessionId, SessionState } from '../../shared/session'
import type { Settings } from '../../shared/settings'

/** An xterm that a client holds for a terminal that is not showing it. */
export interface ParkedViewer {
  isStreaming: boolean
  parkedAt: number
  /** How many other parked viewers would be kept ahead of it: of those still streaming, and of all. */
  rankAmongStreaming: number
  rank: number
}

/** What is known of a session that can be paged out. */
export interface Paging {
  /** How much of its memory is in RAM and could go to swap. */
  movableBytes: number
  /** Since when it has hardly used the processor; `null` if it does, or that is not known yet. */
  quietSince: number | null
  /** 0 if it never was. */
  pagedOutAt: number
  /** How many times in a row, with no use in between. */
  timesPagedOut: number
}

export interface ServerFacts {
  keptBecause: string | null
  /** When it last had a connection, or was busy. */
  lastUsedAt: number
}

/** All that a policy may know about a session. Times leave out any that the machine spent suspended. */
export interface SessionFacts {
  id: SessionId
  name: string
  state: SessionState
  remote: boolean
  isPaused: boolean
  /** The global settings, with its workspace's overrides. */
  settings: Settings
  /** Whether any window is open, in which the user could be told of an ending and undo it. */
  isAttended: boolean
  /** `null` while it is on screen. */
  offScreenSince: number | null
  /** Set while it is on screen, but only as a preview. */
  previewSince: number | null
  selected: boolean
  focused: boolean
  parked: ParkedViewer | null
  /** A resume by hand counts as input. */
  lastTypedAt: number | null
  /** Paused time is not idle time, so this is never before its last resume. */
  lastOutputAt: number
  /** When its agent last did anything; `null` unless one is running. */
  agentChangedAt: number | null
  liveWork: LiveWork | null
  /** Absent unless it has a cgroup of its own and there is swap. */
  paging?: Paging
  /** Only for a terminal that starts on demand, while a server listens in it. */
  server?: ServerFacts
  /** `null` when it was not measured. */
  memoryBytes: number | null
}

export interface Policy {
  /** What it does when it acts. */
  action: ReclaimAction
  /** `timerScale` multiplies its timers: 1 normally, less under pressure, 0 when the user asks for memory now. */
  decide(session: SessionFacts, now: number, timerScale: number): Decision
}

export const keep = (reason: string): Decision => ({ kind: 'keep', reason })

export const asSentence = (reason: string): string => `${reason.charAt(0).toUpperCase()}${reason.slice(1)}.`

export const minutes = (count: number): number => count * 60_000

export function whenDue(action: ReclaimAction, at: number, now: number, reason: string): Decision {
  return now < at ? { kind: 'later', action, at } : { kind: 'act', action, reason }
}

export const lastActiveAt = ({ lastTypedAt, lastOutputAt }: SessionFacts): number =>
  Math.max(lastTypedAt ?? 0, lastOutputAt)

/** A terminal that the user has only just panned past is given a moment, however long it has been idle. */
export function idleDeadline(activeAt: number, offScreenSince: number, timerMs: number): number {
  return Math.max(activeAt + timerMs, offScreenSince + Math.min(timerMs, minutes(1)))
}
