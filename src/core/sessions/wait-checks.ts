import type { SearchHit } from '../../shared/output'
import { type SessionSummary, TMUX_CLOCK_MS } from '../../shared/session'
import type { Installation } from '../installation'
import { readBlocks } from '../output/blocks'
import { BEGINNING, openLog, type Position, withLog } from '../output/log'
import { readLastLine } from '../output/log-end'
import { createMatcher } from '../output/matcher'
import { readPage } from '../output/read'
import { toHit } from '../output/search'
import { decodeSnapshot } from '../output/snapshot-token'
import { remember } from './recent'
import { loadSession, type Session } from './session'
import { summarize } from './summary'

export interface Found {
  /** Where a pattern matched. */
  match?: SearchHit
  /** If the check has worked it out already. */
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
export function inputCheck(installation: Installation, after: Position | undefined): Check {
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

export function quietCheck(installation: Installation, quietMs: number, isLogged: boolean): Check {
  const unchangedMs = stopwatch()
  // With logging off, all there is to go by is tmux's time of the last output, in whole seconds.
  const progress = async (session: Session): Promise<number> =>
    isLogged
      ? (await openLog(session)).endByte
      : ((await loadSession(installation, session.id)).pane?.lastOutputAt ?? 0)
  return async (session) =>
    unchangedMs(await progress(session)) >= quietMs + (isLogged ? 0 : TMUX_CLOCK_MS) && {}
}

export function outputCheck(cursor: string | null): Check {
  let checkedEnd = -1
  return async (session) => {
    const { endByte } = await openLog(session)
    if (endByte === checkedEnd) return false
    checkedEnd = endByte
    return (await readPage(session, { cursor }, { length: 1 })).lines.length > 0 && {}
  }
}

/** `stop` is the matcher's signal; `signal` cancels the wait, also between blocks. */
export function patternCheck(
  pattern: string,
  since: string | null,
  stop: AbortSignal,
  signal?: AbortSignal,
): Check {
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
