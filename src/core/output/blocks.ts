import { setImmediate } from 'node:timers/promises'
import { BEGINNING, countNewlines, type Log, NEWLINE, type Position, type Segment } from './log'
import { wholePart } from './plain-text'

/** A block of this size can be turned into text within a few milliseconds. */
const BLOCK_BYTES = 64 * 1024
/** A longer line comes in pieces, so that memory stays flat. */
const LONGEST_LINE_BYTES = 256 * 1024
const SLICE_MS = 4

/** Whole lines of raw output. Only the last line of a log, or a piece of a huge one, lacks its newline. */
export interface Block {
  /** Overwritten after the next block is taken. */
  bytes: Buffer
  /** Counts lines, so ask only where needed, and before taking the next block. */
  start(): Position
}

const nothingAt = (position: Position): Block => ({ bytes: Buffer.alloc(0), start: () => position })

/** An unfinished line outlives its segment's buffer. Only the log's last line is asked where it starts. */
function keptCopy(line: Block, isLast: boolean): Block {
  const position = isLast && line.bytes.length > 0 ? line.start() : BEGINNING
  return { bytes: Buffer.from(line.bytes), start: () => position }
}

/** Yields the blocks of `bytes`, and returns the unfinished line that is left over. `endLine` saves counting. */
function* split(bytes: Buffer, start: Position, endLine?: number): Generator<Block, Block> {
  let [counted, line] = [0, start.line]
  const block = (from: number, to: number): Block => ({
    bytes: bytes.subarray(from, to),
    start() {
      if (endLine !== undefined && bytes.length - from < from - counted)
        line = endLine - countNewlines(bytes.subarray(from))
      else line += countNewlines(bytes.subarray(counted, from))
      counted = from
      return { byte: start.byte + from, line }
    },
  })
  for (let offset = 0; ;) {
    const ahead = bytes.subarray(offset, offset + LONGEST_LINE_BYTES)
    let length = ahead.indexOf(NEWLINE, BLOCK_BYTES) + 1 || ahead.lastIndexOf(NEWLINE) + 1
    if (length === 0 && ahead.length < LONGEST_LINE_BYTES) return block(offset, bytes.length)
    length ||= wholePart(ahead).length
    yield block(offset, (offset += length))
  }
}

/** Yields a segment's blocks, given the line that the one before left unfinished. Copies only that line. */
function* splitSegment(
  bytes: Buffer,
  start: Position,
  unfinished: Buffer,
  endLine?: number,
): Generator<Block, Block> {
  const seam = bytes.indexOf(NEWLINE) + 1 || bytes.length
  const joined = Buffer.concat([unfinished, bytes.subarray(0, seam)])
  const left = yield* split(joined, { byte: start.byte - unfinished.length, line: start.line })
  if (seam === bytes.length) return left
  return yield* split(bytes.subarray(seam), { byte: start.byte + seam, line: start.line + 1 }, endLine)
}

/**
 * Streams a log from a position on, giving the event loop its turns. What is evicted meanwhile is skipped.
 * Reading begins with the call, and keeps one segment ahead. Fresh memory costs more than the read, so
 * segments go into `spare` buffers, which several logs can share.
 */
export function readBlocks(
  log: Log,
  from: Position = log.start,
  spare: Buffer[] = [],
): AsyncGenerator<Block> {
  const segments = log.segments.filter(({ byte, size }) => size > 0 && byte + size > from.byte)
  function read(segment: Segment | undefined): { buffer: Buffer; reading: Promise<Buffer | null> } | null {
    if (!segment) return null
    const skipped = Math.max(0, from.byte - segment.byte)
    const length = segment.size - skipped
    const used = spare.pop()
    const buffer = used && used.length >= length ? used : Buffer.allocUnsafe(length)
    const reading = log.host.readBytes(segment.path, skipped, length, buffer)
    // A failure reaches the caller where this is awaited. If it stops first, it never wanted these bytes.
    void Promise.allSettled([reading])
    return { buffer, reading }
  }

  async function* blocksFrom(ahead: ReturnType<typeof read>): AsyncGenerator<Block> {
    let left = nothingAt(from)
    let sliceStart = performance.now()
    for (const [at, segment] of segments.entries()) {
      const { buffer, reading } = ahead!
      const bytes = await reading
      ahead = read(segments[at + 1])
      if (!bytes) left = nothingAt(segment)
      else {
        const start = from.byte > segment.byte ? from : segment
        const next = log.segments.find(({ byte }) => byte === start.byte + bytes.length)
        const blocks = splitSegment(bytes, start, left.bytes, next?.line)
        let step = blocks.next()
        for (; !step.done; step = blocks.next()) {
          yield step.value
          if (performance.now() - sliceStart < SLICE_MS) continue
          await setImmediate()
          sliceStart = performance.now()
        }
        left = keptCopy(step.value, at === segments.length - 1)
      }
      spare.push(buffer)
    }
    if (left.bytes.length > 0) yield { ...left, bytes: wholePart(left.bytes) }
  }
  return blocksFrom(read(segments[0]))
}
