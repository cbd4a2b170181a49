import { lineEnds } from './line-index'
import { type Log, NEWLINE, type Position, readRange } from './log'
import { plainLine, wholePart } from './plain-text'

export interface PageLimits {
  length: number
  /** Of the lines as JSON. */
  maxBytes: number
}

export interface PageLines {
  lines: string[]
  firstLine: number
  /** Where the next page starts. */
  next: Position
  /** The byte limit ended it. */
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
export async function readPageLines(log: Log, from: Position, limits: PageLimits): Promise<PageLines> {
  const { length, maxBytes } = limits
  const bytes = await readEnough(log, from.byte, { maxBytes, length: length + 1 })
  // No byte grows to more than three as JSON, so most pages need no measuring.
  const surelyFits = 3 * bytes.length + length * costOf('') <= maxBytes
  const ends = lineEnds(bytes, length + 1)
  const lines: string[] = []
  let { line, line: firstLine } = from
  let [offset, room] = [0, maxBytes]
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
    const text = plainLine(bytes.toString('utf8', offset, end))
    if (!surelyFits) room -= costOf(text)

    if (room < 0 || (isLast && from.byte + bytes.length < log.endByte)) {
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
