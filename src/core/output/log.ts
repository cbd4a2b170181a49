import { join } from 'node:path'
import type { Host } from '../hosts/host'
import type { Session } from '../sessions/session'
import { logDir } from './log-writer'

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
  /** Oldest first. A segment can begin in the middle of a line. */
  segments: Segment[]
  /** The oldest byte kept, which makes it the count of what was evicted too. */
  start: Position
  endByte: number
  /** In epoch milliseconds; 0 if nothing was written. */
  writtenAt: number
}

export type LogSource = Pick<Session, 'server' | 'dir'>

const SEGMENT_NAME = /^\d+-(\d+)-(\d+)\.log$/
const MOST_ATTEMPTS = 20

const CUT_SHORT = Buffer.from('\x18\r\n[Tundra: output is missing here, because its file was cut short]\r\n')

class EvictedError extends Error {}

/** Reads no output, so it is cheap enough to poll. */
export async function openLog({ server: { host }, dir }: LogSource): Promise<Log> {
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
  return { host, segments, start: starts[0] ?? BEGINNING, endByte, writtenAt: file?.modifiedAt ?? 0 }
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
