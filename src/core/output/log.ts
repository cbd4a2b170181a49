import { join } from 'node:path'
import type { SessionId } from '../../shared/session'
import type { Host } from '../hosts/host'
import type { Session } from '../model/session'
import { poll } from '../scheduling/poll'
import { cacheKind, Caches } from '../storage/caches'
import { logDir } from './log-writer'
import { plainLine, wholePart } from './plain-text'

export const NEWLINE = 0x0a

/** A place in everything that a session has printed: how many bytes and newlines came before it. */
export interface Position {
  byte: number
  line: number
}

export const BEGINNING: Position = { byte: 0, line: 0 }

export interface Segment extends Position {
  path: string
  size: number
}

/** A session's log at one moment. Its bytes never change, but the oldest can be evicted at any time. */
export interface Log {
  host: Host
  caches: Caches
  /** Oldest first. A segment can begin in the middle of a line. */
  segments: Segment[]
  /** The oldest byte kept, which makes it the count of what was evicted too. */
  start: Position
  endByte: number
  /** When it was last written, in epoch milliseconds; 0 if nothing was written. */
  writtenAt: number
}

export type LogSource = Pick<Session, 'server' | 'dir'>

const SEGMENT_NAME = /^\d+-(\d+)-(\d+)\.log$/
const MOST_ATTEMPTS = 20

const CUT_SHORT = Buffer.from('\x18\r\n[Tundra: output is missing here, because its file was cut short]\r\n')

class EvictedError extends Error {}

/** Reads no output, so it is cheap enough to poll. */
export async function openLog({ server: { host, caches }, dir }: LogSource): Promise<Log> {
  const folder = logDir(dir)
  const [names = []] = await host.listFolders([folder])
  const starts = names.toSorted().flatMap((name) => {
    const [, byte, line] = SEGMENT_NAME.exec(name) ?? []
    return byte ? { path: join(folder, name), byte: Number(byte), line: Number(line) } : []
  })
  const newest = starts.at(-1)
  const [file] = newest ? await host.stat([newest.path]) : []
  const endByte = (newest?.byte ?? 0) + (file?.size ?? 0)
  const segments = starts.map((start, at) => ({
    ...start,
    size: (starts[at + 1]?.byte ?? endByte) - start.byte,
  }))
  return { host, caches, segments, start: starts[0] ?? BEGINNING, endByte, writtenAt: file?.modifiedAt ?? 0 }
}

/** Runs `read` on the log as it is now, and again if a segment is evicted under it. */
export async function withLog<T>(source: LogSource, read: (log: Log) => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await read(await openLog(source))
    } catch (error) {
      if (!(error instanceof EvictedError) || attempt === MOST_ATTEMPTS) throw error
    }
  }
}

/**
 * Fills out a read from a segment that was cut short, as by a power cut, so that later bytes keep their
 * places. The read began `pastEnd` bytes after the file's end. NUL is not shown.
 */
function padded(bytes: Buffer, length: number, pastEnd: number): Buffer {
  return Buffer.concat([bytes, CUT_SHORT.subarray(Math.max(0, pastEnd))], length)
}

/** The kept bytes from `from` up to `to`. Call it inside `withLog`. */
export async function readRange({ host, segments }: Log, from: number, to: number): Promise<Buffer> {
  const parts = segments.flatMap(({ path, byte, size }) => {
    const start = Math.max(from - byte, 0)
    const length = Math.min(to - byte, size) - start
    return length > 0 ? { path, start, length } : []
  })
  const buffers = await Promise.all(
    parts.map(async ({ path, start, length }) => {
      const bytes = await host.readBytes(path, start, length)
      if (bytes?.length === length) return bytes
      const [file] = bytes && path !== segments.at(-1)?.path ? await host.stat([path]) : []
      if (!bytes || !file) throw new EvictedError(`The output in ${path} is no longer there`)
      return padded(bytes, length, start - file.size)
    }),
  )
  return buffers.length === 1 ? buffers[0]! : Buffer.concat(buffers)
}

export const readTail = (log: Log, length: number): Promise<Buffer> =>
  readRange(log, log.endByte - length, log.endByte)

/** False for a session that has only ever run with logging turned off. */
export async function hasLog({ server, dir }: LogSource): Promise<boolean> {
  const [folder] = await server.host.stat([logDir(dir)])
  return Boolean(folder)
}

const LINES_PER_MARK = 256
const COUNTED_BYTES = 32 * 1024
/** The default budget for all logs holds about this many segments. */
const MOST_INDEXED_SEGMENTS = 2000

interface Index {
  scannedBytes: number
  newlines: number
  /** Where in the segment every 256th line begins. */
  marks: number[]
}

/** Segments only grow, and a name is never used twice, so what was counted stays true. */
const segmentIndexes = cacheKind<Index>(MOST_INDEXED_SEGMENTS)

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
  const indexes = log.caches.of(segmentIndexes)
  const cached = indexes.get(path)
  const known = cached && cached.scannedBytes <= size ? cached : { scannedBytes: 0, newlines: 0, marks: [0] }
  if (known.scannedBytes === size) return known
  const ends = lineEnds(await readRange(log, byte + known.scannedBytes, byte + size))
  const marks = [...known.marks]
  for (let at = marks.length * LINES_PER_MARK - known.newlines; at <= ends.length; at += LINES_PER_MARK) {
    marks.push(known.scannedBytes + ends[at - 1]!)
  }
  const index = { scannedBytes: size, newlines: known.newlines + ends.length, marks }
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

export const encodeSnapshot = (id: SessionId, { byte, line }: Position): string => `${id}.${byte}.${line}`

export function decodeSnapshot(id: SessionId, token: string): Position {
  const [, owner, byte, line] = /^(\w+)\.(\d{1,15})\.(\d{1,15})$/.exec(token) ?? []
  if (!owner) throw new Error(`"${token}" is not a snapshot. Pass the snapshot of an earlier reply.`)
  if (owner !== id) throw new Error(`The snapshot ${token} belongs to session ${owner}, not to ${id}`)
  return { byte: Number(byte), line: Number(line) }
}

const TAIL_BYTES = 16 * 1024
const MARK = '\x1b]7770;'

/** The mark never arrives if the disk is full, and a talkative child can push it out of the tail. */
const LONGEST_LAG_MS = 5000

export interface LastLine {
  /** What follows the last newline, such as a prompt. Empty if that shows nothing. */
  text: string
  startByte: number
  /** How many bytes at the end a reader would leave for later. */
  pendingBytes: number
}

export async function readLastLine(log: Log): Promise<LastLine> {
  const tail = await readTail(log, TAIL_BYTES)
  const raw = tail.subarray(tail.lastIndexOf(NEWLINE) + 1)
  const whole = wholePart(raw)
  const text = plainLine(whole.toString())
  return { text, startByte: log.endByte - raw.length, pendingBytes: raw.length - (text ? whole.length : 0) }
}

export interface LogEnd {
  /** Reading from it gives only what is printed from now on. */
  snapshot: string
  position: Position
  /** The unfinished last line. */
  prompt: string
}

export function readLogEnd(session: Session): Promise<LogEnd> {
  return withLog(session, async (log) => {
    const [end, last] = await Promise.all([endOf(log), readLastLine(log)])
    const position = { byte: end.byte - last.pendingBytes, line: end.line }
    return { snapshot: encodeSnapshot(session.id, position), position, prompt: last.text }
  })
}

/** What the wrapper prints after a command's last output. */
export const exitMark = (code: number | null): string => `${MARK}exit;${code}\x07`

export async function endsWithExit(log: Log): Promise<boolean> {
  const tail = (await readTail(log, TAIL_BYTES)).toString('latin1')
  return tail.lastIndexOf(`${MARK}exit;`) > tail.lastIndexOf(`${MARK}start`)
}

/** A command's exit is known before its last output has passed through tmux. This waits for that output. */
export async function awaitLastOutput(session: Session): Promise<void> {
  const { ended } = session
  if (!ended || ended.exitCode === null) return
  const leftMs = Math.min(LONGEST_LAG_MS, ended.at + LONGEST_LAG_MS - Date.now())
  if (leftMs > 0 && (await hasLog(session))) await poll(() => withLog(session, endsWithExit), leftMs)
}
