import { DEFAULT_PAGE_LINES, MAX_REPLY_BYTES, type Page, ROW_BREAK } from '../../shared/output'
import { runtimeOf, type Session } from '../model/session'
import { readBlocks } from './blocks'
import {
  awaitLastOutput,
  BEGINNING,
  decodeSnapshot,
  encodeSnapshot,
  endOf,
  findLine,
  lineEnds,
  type Log,
  NEWLINE,
  openLog,
  type Position,
  readLastLine,
  readRange,
  withLog,
} from './log'
import { plainLine, plainLines, wholePart } from './plain-text'

export interface PageLimits {
  length: number
  /** The most bytes that the page's lines may take as JSON. */
  maxBytes: number
}

export interface PageLines {
  lines: string[]
  firstLine: number
  /** Where the next page starts. */
  next: Position
  /** The page was ended by the byte limit. */
  truncated: boolean
  reachedEnd: boolean
}

const FIRST_READ_BYTES = 128 * 1024
/** What a line costs besides its text, in indented JSON. */
const LINE_OVERHEAD = 6

const costOf = (line: string): number => Buffer.byteLength(JSON.stringify(line)) + LINE_OVERHEAD

async function readEnough(log: Log, from: number, { length, maxBytes }: PageLimits): Promise<Buffer> {
  const first = await readRange(log, from, from + Math.min(FIRST_READ_BYTES, maxBytes))
  const isEnough = from + first.length >= log.endByte || lineEnds(first, length).length === length
  return isEnough ? first : readRange(log, from, from + maxBytes)
}

/** The beginning of a line that is too long for one page. */
function fittingPart(line: Buffer, maxBytes: number): Buffer {
  for (let length = line.length; ; length = Math.floor(length * 0.75)) {
    const cut = line.subarray(0, length)
    const whole = wholePart(cut)
    const part = whole.length > 0 ? whole : cut
    if (costOf(plainLine(part.toString())) <= maxBytes) return part
  }
}

async function isInsideLine(log: Log, { byte }: Position): Promise<boolean> {
  return byte > log.start.byte && (await readRange(log, byte - 1, byte))[0] !== NEWLINE
}

/** From inside a line, the first line is only the rest of it, so that consecutive pages never repeat text. */
async function readPageLines(log: Log, from: Position, limits: PageLimits): Promise<PageLines> {
  const { length, maxBytes } = limits
  const bytes = await readEnough(log, from.byte, { maxBytes, length: length + 1 })
  // No byte grows to more than three as JSON, so most pages need no measuring.
  const surelyFits = 3 * bytes.length + length * costOf('') <= maxBytes
  const ends = lineEnds(bytes, length + 1)
  // Decoding each line by itself takes several times as long.
  const whole = bytes.toString('utf8', 0, ends.at(-1) ?? 0).split('\n')
  const lines: string[] = []
  let { line, line: firstLine } = from
  let [offset, bytesLeft] = [0, maxBytes]
  const page = (ending: 'length' | 'bytes' | 'log'): PageLines => ({
    lines,
    firstLine,
    next: { byte: from.byte + offset, line },
    truncated: ending === 'bytes',
    reachedEnd: ending === 'log',
  })

  while (lines.length < length) {
    const newline = (ends[line - from.line] ?? 0) - 1
    const isLast = newline < 0
    const end = isLast ? offset + wholePart(bytes.subarray(offset)).length : newline
    const text = plainLine(isLast ? bytes.toString('utf8', offset, end) : whole[line - from.line]!)
    if (!surelyFits) bytesLeft -= costOf(text)

    if (bytesLeft < 0 || (isLast && from.byte + bytes.length < log.endByte)) {
      if (offset > 0) return page('bytes')
      const part = fittingPart(bytes.subarray(0, isLast ? undefined : newline), maxBytes)
      lines.push(plainLine(part.toString()))
      offset = part.length
      return page('bytes')
    }
    if (isLast) {
      // An unfinished line that shows nothing, such as the exit mark, is not a line yet.
      if (text) lines.push(text)
      if (text) offset = end
      return page('log')
    }
    if (offset === 0 && !text && (await isInsideLine(log, from))) firstLine++
    else lines.push(text)
    offset = newline + 1
    line++
  }
  return page('length')
}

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
    yield plainLines(bytes.toString()).join('\n').replaceAll(ROW_BREAK, '\n')
  }
}
