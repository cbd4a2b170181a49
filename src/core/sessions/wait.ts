import type { SearchHit } from '../../shared/output'
import type { SessionId, SessionSummary } from '../../shared/session'
import type { Installation } from '../installation'
import type { Position } from '../output/log'
import { awaitLastOutput } from '../output/log-end'
import { isLogged } from '../output/read-output'
import { watchWriter } from '../output/restart-writer'
import { poll } from '../scheduling/poll'
import { recentSession } from './recent'
import { isLive, type Session } from './session'
import { summarize } from './summary'
import { type Check, type Found, inputCheck, outputCheck, patternCheck, quietCheck } from './wait-checks'

export const DEFAULT_QUIET_MS = 1000

/** What is in the log gets a look even with no time to wait, but a slow pattern gets only this much longer. */
const PATTERN_GRACE_MS = 1000
const LONGEST_TIMER_MS = 2 ** 31 - 1

export type Goal =
  | { for: 'exit' }
  | { for: 'input'; after?: Position }
  | { for: 'quiet'; quietMs?: number }
  /** `since` is a snapshot; `null` stands for the beginning. */
  | { for: 'output'; since: string | null }
  | { for: 'pattern'; pattern: string; since: string | null }

export const OUTCOMES = ['exit', 'input', 'quiet', 'output', 'pattern', 'asleep', 'timeout'] as const
export type Outcome = (typeof OUTCOMES)[number]

export interface Waited {
  /** The goal, if it was reached; else what ended the wait. */
  outcome: Outcome
  match: SearchHit | null
  /** As `recentSession` gives it. */
  session: Session
  summary: SessionSummary
}

async function checkFor(
  installation: Installation,
  id: SessionId,
  goal: Goal,
  stop: AbortSignal,
  signal?: AbortSignal,
): Promise<Check> {
  const hasLog = async (): Promise<boolean> => isLogged(installation, await recentSession(installation, id))
  switch (goal.for) {
    case 'exit':
      return async () => false
    case 'input':
      return inputCheck(installation, goal.after)
    case 'quiet':
      return quietCheck(installation, goal.quietMs ?? DEFAULT_QUIET_MS, await hasLog())
    case 'output':
      return outputCheck(goal.since)
    case 'pattern':
      if (await hasLog()) return patternCheck(goal.pattern, goal.since, stop, signal)
      throw new Error(`Session ${id} has no log to match a pattern against: outputLogEnabled is off`)
  }
}

async function conclude(outcome: Outcome, session: Session, found: Found = {}): Promise<Waited> {
  return {
    outcome,
    session,
    match: found.match ?? null,
    summary: found.summary ?? (await summarize(session)),
  }
}

/** Also ends when the session exits or is asleep. Holds no lock, and rejects when aborted. */
export async function waitFor(
  installation: Installation,
  id: SessionId,
  goal: Goal,
  { timeoutMs, signal }: { timeoutMs: number; signal?: AbortSignal },
): Promise<Waited> {
  const over = new AbortController()
  const stop = signal ? AbortSignal.any([signal, over.signal]) : over.signal
  const check = await checkFor(installation, id, goal, stop, signal)
  async function look(): Promise<Waited | null> {
    const session = await recentSession(installation, id)
    await watchWriter(installation, session)
    await awaitLastOutput(session)
    const found = await check(session)
    if (found) return conclude(goal.for, session, found)
    if (isLive(session)) return null
    const stopped = session.ended ? 'exit' : 'asleep'
    return conclude(goal.for === 'quiet' ? 'quiet' : stopped, session)
  }
  const timer = setTimeout(() => over.abort(), Math.min(timeoutMs + PATTERN_GRACE_MS, LONGEST_TIMER_MS))
  try {
    const waited = await poll(look, timeoutMs, signal)
    if (waited) return waited
  } catch (error) {
    const isOutOfTime = over.signal.aborted && !signal?.aborted && (error as Error).name === 'AbortError'
    if (!isOutOfTime) throw error
  } finally {
    clearTimeout(timer)
    over.abort()
  }
  return conclude('timeout', await recentSession(installation, id))
}
