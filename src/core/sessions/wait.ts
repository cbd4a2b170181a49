import type { SearchHit } from '../../shared/output'
import type { SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import type { Position } from '../output/log'
import { awaitLastOutput } from '../output/log-end'
import { isLogged } from '../output/read-output'
import { poll } from '../poll'
import { recentSession } from './recent'
import { isLive, type Session } from './session'
import { type Check, inputCheck, outputCheck, patternCheck, quietCheck } from './wait-checks'

export const DEFAULT_QUIET_MS = 1000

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
}

function checkFor(installation: Installation, goal: Goal): Check {
  switch (goal.for) {
    case 'exit':
      return async () => false
    case 'input':
      return inputCheck(installation, goal.after)
    case 'quiet':
      return quietCheck(goal.quietMs ?? DEFAULT_QUIET_MS)
    case 'output':
      return outputCheck(goal.since)
    case 'pattern':
      return patternCheck(goal.pattern, goal.since)
  }
}

/** Also ends when the session exits or is asleep. Holds no lock, and rejects when aborted. */
export async function waitFor(
  installation: Installation,
  id: SessionId,
  goal: Goal,
  { timeoutMs, signal }: { timeoutMs: number; signal?: AbortSignal },
): Promise<Waited> {
  const check = checkFor(installation, goal)
  if (goal.for === 'pattern' && !(await isLogged(installation, await recentSession(installation, id)))) {
    throw new Error(`Session ${id} has no log to match a pattern against: outputLogEnabled is off`)
  }

  async function look(): Promise<Waited | null> {
    const session = await recentSession(installation, id)
    await awaitLastOutput(session)
    const reached = await check(session)
    if (reached) return { outcome: goal.for, match: reached === true ? null : reached, session }
    if (isLive(session)) return null
    const stopped = session.ended ? 'exit' : 'asleep'
    return { outcome: goal.for === 'quiet' ? 'quiet' : stopped, match: null, session }
  }
  const waited = await poll(look, timeoutMs, signal)
  return waited ?? { outcome: 'timeout', match: null, session: await recentSession(installation, id) }
}
