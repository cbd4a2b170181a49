import type { SearchHit } from '../../shared/output'
import { type SessionId, type SessionSummary, TMUX_CLOCK_MS } from '../../shared/session'
import type { Installation } from '../installation'
import { isLive, pauseOf, type Session } from '../model/session'
import { isServerAsleep } from '../on-demand/placeholder'
import { readBlocks } from '../output/blocks'
import {
  awaitLastOutput,
  BEGINNING,
  decodeSnapshot,
  openLog,
  type Position,
  readLastLine,
  withLog,
} from '../output/log'
import { createMatcher } from '../output/matcher'
import { readPage } from '../output/read'
import { toHit } from '../output/search'
import { poll } from '../scheduling/poll'
import { summarize } from './describe'
import { loadSession, recentSession, remember } from './load'
import { isLogged } from './reading'
import { watchWriter } from './restart-writer'

export interface Found {
  /** Where a pattern matched. */
  match?: SearchHit
  /** The session's public fields, if the check has worked them out already. */
  summary?: SessionSummary
}

/** Called again and again with the session as it is now. */
export type Check = (session: Session) => Promise<Found | false>

/** Without a prompt to go by, this much silence shows that a program's output has all arrived. */
const SETTLE_MS = 100

/** Gives a function that tells how long a value has stayed the same. */
function stopwatch(): (value: number) => number {
  let [last, changedAt] = [NaN, 0]
  return (value) => {
    if (value !== last) [last, changedAt] = [value, performance.now()]
    return performance.now() - changedAt
  }
}

/** `after` is where the log ended when input was sent: the prompt from before that does not count. */
function inputCheck(installation: Installation, after: Position | undefined): Check {
  const unchangedMs = stopwatch()
  return async (session) => {
    const { endByte, prompt } = await withLog(session, async (log) => ({
      endByte: log.endByte,
      prompt: await readLastLine(log),
    }))
    const hasNewPrompt = prompt.text !== '' && prompt.startByte > (after?.byte ?? -1)
    const isSettled = unchangedMs(endByte) >= SETTLE_MS || hasNewPrompt
    if (!isSettled) return false
    let summary = await summarize(session)
    // A round trip through tmux lets output that is still on its way reach the log. Telling that a program
    // waits takes one; telling that a shell is at its prompt does not.
    if (summary.state === 'idle')
      summary = await summarize(remember(await loadSession(installation, session.id)))
    return summary.waitingForInput && (await openLog(session)).endByte === endByte && { summary }
  }
}

function quietCheck(installation: Installation, quietMs: number, isLogged: boolean): Check {
  const unchangedMs = stopwatch()
  // With logging off, all there is to go by is tmux's time of the last output, in whole seconds.
  const progress = async (session: Session): Promise<number> =>
    isLogged
      ? (await openLog(session)).endByte
      : ((await loadSession(installation, session.id)).pane?.lastOutputAt ?? 0)
  return async (session) =>
    unchangedMs(await progress(session)) >= quietMs + (isLogged ? 0 : TMUX_CLOCK_MS) && {}
}

function outputCheck(cursor: string | null): Check {
  let checkedEnd = -1
  return async (session) => {
    const { endByte } = await openLog(session)
    if (endByte === checkedEnd) return false
    checkedEnd = endByte
    return (await readPage(session, { cursor }, { length: 1 })).lines.length > 0 && {}
  }
}

/** `stop` is the matcher's signal; `signal` cancels the wait, also between blocks. */
function patternCheck(pattern: string, since: string | null, stop: AbortSignal, signal?: AbortSignal): Check {
  const match = createMatcher({ text: pattern, regex: true, matchCase: true }, stop)
  let from: Position | undefined
  let checkedEnd = -1
  return async (session) => {
    from ??= since === null ? BEGINNING : decodeSnapshot(session.id, since)
    const log = await openLog(session)
    if (log.endByte === checkedEnd) return false
    checkedEnd = log.endByte
    for await (const block of readBlocks(log, from)) {
      signal?.throwIfAborted()
      // The last block is read again next time, since its last line may be unfinished.
      from = block.start()
      const [found] = await match(block.bytes)
      if (found) return { match: toHit(session.id, from.line, found) }
    }
    return false
  }
}

export const DEFAULT_QUIET_MS = 1000

/** What is in the log gets a look even with no time to wait, but a slow pattern gets only this much longer. */
const PATTERN_GRACE_MS = 1000
const LONGEST_TIMER_MS = 2 ** 31 - 1

export type Goal =
  /** `outlastsPause` is for a caller that would end the session if the wait ended early. */
  | { for: 'exit'; outlastsPause?: boolean }
  | { for: 'input'; after?: Position }
  | { for: 'quiet'; quietMs?: number }
  /** `since` is a snapshot; `null` stands for the beginning. */
  | { for: 'output'; since: string | null }
  | { for: 'pattern'; pattern: string; since: string | null }

/** How long a wait may take, and what cancels it. */
export interface WaitLimit {
  timeoutMs: number
  signal?: AbortSignal
}

export const OUTCOMES = [
  'exit',
  'input',
  'quiet',
  'output',
  'pattern',
  'asleep',
  'paused',
  'timeout',
] as const
export type Outcome = (typeof OUTCOMES)[number]

export interface Waited {
  /** The goal, if it was reached; else what ended the wait. */
  outcome: Outcome
  match: SearchHit | null
  /** The session at the end of the wait. Its pane's size, title and times may be old: see `recentSession`. */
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

/** Also ends when the session exits, is asleep or is paused. Holds no lock, and rejects when aborted. */
export async function waitFor(
  installation: Installation,
  id: SessionId,
  goal: Goal,
  { timeoutMs, signal }: WaitLimit,
): Promise<Waited> {
  const over = new AbortController()
  const stop = signal ? AbortSignal.any([signal, over.signal]) : over.signal
  const check = await checkFor(installation, id, goal, stop, signal)
  async function look(): Promise<Waited | null> {
    const session = await recentSession(installation, id)
    await watchWriter(installation, session)
    await awaitLastOutput(session)
    const isPaused = isLive(session) && pauseOf(session) !== null
    // A paused program is silent and may look ready for input, but only what it has printed counts.
    const found = !(isPaused && (goal.for === 'quiet' || goal.for === 'input')) && (await check(session))
    if (found) return conclude(goal.for, session, found)
    if (isPaused && !(goal.for === 'exit' && goal.outlastsPause)) return conclude('paused', session)
    if (isLive(session) && !(await isServerAsleep(session))) return null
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
