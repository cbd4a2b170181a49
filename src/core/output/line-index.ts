import { BEGINNING, type Log, type Position, readRange, type Segment } from './log'

const LINES_PER_MARK = 256
const COUNTED_BYTES = 32 * 1024
/** About as many as the default budget for all logs holds. */
const MOST_INDEXED_SEGMENTS = 2000

interface Index {
  scannedBytes: number
  newlines: number
  /** Where in the segment every 256th line begins. */
  marks: number[]
}

/** Segments only grow, and a name is never used twice, so what was counted stays true. */
const indexes = new Map<string, Index>()

/** Gives the offset after each newline. A string's indexOf is several times cheaper than a Buffer's. */
export function lineEnds(bytes: Buffer, most = Infinity): number[] {
  const text = bytes.toString('latin1')
  const ends: number[] = []
  for (let end = 0; ends.length < most && (end = text.indexOf('\n', end) + 1) > 0;) ends.push(end)
  return ends
}

export function countNewlines(bytes: Buffer): number {
  let count = 0
  // In pieces, because a large string is slow to make.
  for (let at = 0; at < bytes.length; at += COUNTED_BYTES) {
    const text = bytes.toString('latin1', at, at + COUNTED_BYTES)
    for (let end = 0; (end = text.indexOf('\n', end) + 1) > 0;) count++
  }
  return count
}

async function indexOf(log: Log, { path, byte, size }: Segment): Promise<Index> {
  const cached = indexes.get(path)
  const known = cached && cached.scannedBytes <= size ? cached : { scannedBytes: 0, newlines: 0, marks: [0] }
  if (known.scannedBytes === size) return known
  const ends = lineEnds(await readRange(log, byte + known.scannedBytes, byte + size))
  const marks = [...known.marks]
  for (let at = marks.length * LINES_PER_MARK - known.newlines; at <= ends.length; at += LINES_PER_MARK) {
    marks.push(known.scannedBytes + ends[at - 1]!)
  }
  const index = { scannedBytes: size, newlines: known.newlines + ends.length, marks }
  if (indexes.size >= MOST_INDEXED_SEGMENTS) indexes.clear()
  indexes.set(path, index)
  return index
}

export async function endOf(log: Log): Promise<Position> {
  const newest = log.segments.at(-1)
  return newest ? { byte: log.endByte, line: newest.line + (await indexOf(log, newest)).newlines } : BEGINNING
}

/** Where a line begins, or the oldest byte kept if that was evicted. The line must exist. */
export async function findLine(log: Log, line: number): Promise<Position> {
  const segment = log.segments.findLast((candidate) => candidate.line < line)
  if (!segment) return log.start
  const { marks } = await indexOf(log, segment)
  const mark = Math.floor((line - segment.line) / LINES_PER_MARK)
  const [from = 0, to = segment.size] = marks.slice(mark, mark + 2)
  const bytes = await readRange(log, segment.byte + from, segment.byte + to)
  return {
    byte: segment.byte + from + (lineEnds(bytes, (line - segment.line) % LINES_PER_MARK).at(-1) ?? 0),
    line,
  }
}
