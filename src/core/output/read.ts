import { DEFAULT_PAGE_LINES, MAX_REPLY_BYTES, type Page } from '../../shared/output'
import { runtimeOf, type Session } from '../sessions/session'
import { readBlocks } from './blocks'
import { endOf, findLine } from './line-index'
import { BEGINNING, type Log, openLog, type Position, withLog } from './log'
import { awaitLastOutput, readLastLine } from './log-end'
import { readPageLines } from './page-lines'
import { plainLines } from './plain-text'
import { decodeSnapshot, encodeSnapshot } from './snapshot-token'

/** Leaves room in a reply for the fields around the lines. */
export const MAX_PAGE_BYTES = MAX_REPLY_BYTES - 32 * 1024

export type PageStart =
  /** An absolute line; a negative one counts from the end. */
  | { line: number }
  /** What came after a snapshot. The page's evicted counts then cover only that. */
  | { since: string }
  /** Where a reader's last page ended; `null` if it has read nothing. */
  | { cursor: string | null }

export interface PageOptions {
  length?: number
  maxBytes?: number
}

async function locate(
  { id }: Session,
  log: Log,
  start: PageStart,
  end: Position,
  totalLines: number,
): Promise<Position> {
  if ('line' in start) {
    const line = start.line < 0 ? totalLines + start.line : start.line
    return line > end.line ? end : findLine(log, line)
  }
  const token = 'since' in start ? start.since : start.cursor
  const position = token === null ? BEGINNING : decodeSnapshot(id, token)
  if (position.byte <= end.byte) return position.byte < log.start.byte ? log.start : position
  // A power cut can take the log's last bytes and leave the cursor.
  if ('cursor' in start) return end
  throw new Error(`The snapshot ${token} is past the end of the output`)
}

export async function readPage(session: Session, start: PageStart, options: PageOptions = {}): Promise<Page> {
  const { length = DEFAULT_PAGE_LINES, maxBytes = MAX_PAGE_BYTES } = options
  const base = 'since' in start ? decodeSnapshot(session.id, start.since) : BEGINNING
  await awaitLastOutput(session)
  return withLog(session, async (log) => {
    const [end, lastLine] = await Promise.all([endOf(log), readLastLine(log)])
    const totalLines = end.line + (lastLine.text ? 1 : 0)
    const from = await locate(session, log, start, end, totalLines)
    const page = await readPageLines(log, from, { length, maxBytes })
    return {
      lines: page.lines,
      firstLine: page.lines.length === 0 && page.reachedEnd ? totalLines : page.firstLine,
      totalLines,
      remainingLines: page.reachedEnd ? 0 : Math.max(totalLines - page.next.line, Number(page.truncated)),
      evictedLines: Math.max(0, log.start.line - base.line),
      evictedBytes: Math.max(0, log.start.byte - base.byte),
      snapshot: encodeSnapshot(session.id, page.next),
      truncated: page.truncated,
      exitCode: session.ended?.exitCode ?? null,
      runtimeMs: runtimeOf(session),
    }
  })
}

/** Lines by their absolute, zero-based numbers, clamped to what is kept. Moves no cursor. */
export function readLines(session: Session, firstLine: number, length: number): Promise<Page> {
  return readPage(session, { line: Math.max(0, firstLine) }, { length })
}

/** The whole kept log as plain text, in chunks. */
export async function* plainLog(session: Session): AsyncIterable<string> {
  await awaitLastOutput(session)
  for await (const { bytes } of readBlocks(await openLog(session))) {
    yield plainLines(bytes.toString()).join('\n')
  }
}
