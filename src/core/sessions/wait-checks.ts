import type { SearchHit } from '../../shared/output'
import { readActivities } from '../activity/activity'
import type { Installation } from '../installation'
import { readBlocks } from '../output/blocks'
import { BEGINNING, openLog, type Position, withLog } from '../output/log'
import { readLastLine } from '../output/log-end'
import { createMatcher } from '../output/matcher'
import { readPage } from '../output/read'
import { toHit } from '../output/search'
import { decodeSnapshot } from '../output/snapshot-token'
import { remember } from './recent'
import { isLive, loadSession, type Session } from './session'

/** Called again and again with the session as it is now. A hit says where a pattern matched. */
export type Check = (session: Session) => Promise<boolean | SearchHit>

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

async function isWaiting(session: Session): Promise<boolean> {
  return isLive(session) && (await readActivities([session]))[0]?.state !== 'running'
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
    if (!isSettled || !(await isWaiting(session))) return false
    // A round trip through tmux lets any output that is still on its way there reach the log.
    const fresh = remember(await loadSession(installation, session.id))
    return (await isWaiting(fresh)) && (await openLog(fresh)).endByte === endByte
  }
}

export function quietCheck(quietMs: number): Check {
  const unchangedMs = stopwatch()
  // The pane's time, though only in seconds, is all there is with logging off.
  return async (session) =>
    unchangedMs((await openLog(session)).endByte + (session.pane?.lastOutputAt ?? 0)) >= quietMs
}

export function outputCheck(cursor: string | null): Check {
  let checkedEnd = -1
  return async (session) => {
    const { endByte } = await openLog(session)
    if (endByte === checkedEnd) return false
    checkedEnd = endByte
    return (await readPage(session, { cursor }, { length: 1 })).lines.length > 0
  }
}

export function patternCheck(pattern: string, since: string | null): Check {
  const match = createMatcher({ text: pattern, regex: true, matchCase: true })
  let from: Position | undefined
  let checkedEnd = -1
  return async (session) => {
    from ??= since === null ? BEGINNING : decodeSnapshot(session.id, since)
    const log = await openLog(session)
    if (log.endByte === checkedEnd) return false
    checkedEnd = log.endByte
    for await (const block of readBlocks(log, from)) {
      // The last block is read again next time, since its last line may be unfinished.
      from = block.start()
      const [found] = match(block.bytes)
      if (found) return toHit(session.id, from.line, found)
    }
    return false
  }
}
