import { existsSync, linkSync, statSync } from 'node:fs'
import { z } from 'zod'
import { messageOf } from '../../shared/errors'
import { reportIncident } from '../diagnostics/incidents'
import { writeAtomically } from './atomic-write'
import { parseJson, readText } from './json-text'

export interface Format<T> {
  version: number
  schema: z.ZodType<T>
  /** For files that are large or many: the usual parser takes twenty times as long as `JSON.parse`. */
  parse?: (text: string) => unknown
}

export interface Loaded<T> {
  /** The file's contents, else its last good copy, else `null`. */
  value: T | null
  /** Why the file itself could not be used. */
  problem: string | null
}

const versioned = z.object({ version: z.int() })
const NEWER = 'it was written by a newer release of Tundra'
const lastGood = (path: string): string => `${path}.last-good`

export function decodeStored<T>(text: string, format: Format<T>): T {
  const raw = (format.parse ?? parseJson)(text)
  const header = versioned.safeParse(raw)
  if (!header.success) throw new Error('it has no format version')
  if (header.data.version > format.version) throw new Error(NEWER)
  const result = format.schema.safeParse(raw)
  if (result.success) return result.data
  const [issue] = result.error.issues
  throw new Error(`${issue?.path.join('.')}: ${issue?.message}`)
}

export function encodeStored<T extends object>(value: T, format: Pick<Format<T>, 'version'>): string {
  return `${JSON.stringify({ version: format.version, ...value }, null, 2)}\n`
}

function loadOne<T>(path: string, format: Format<T>): Loaded<T> {
  try {
    const text = readText(path)
    return { value: text === null ? null : decodeStored(text, format), problem: null }
  } catch (error) {
    return { value: null, problem: messageOf(error) }
  }
}

/** The files whose last good copy this process has had to use, and has not yet written back. */
const damaged = new Set<string>()

export const isDamaged = (path: string): boolean => damaged.has(path)

function reportDamage(path: string, problem: string): void {
  const detail = `${path} could not be read: ${problem}. Its last good contents are in use.`
  reportIncident({ kind: 'file-damaged', title: 'A file was damaged', detail })
}

export function loadStored<T>(path: string, format: Format<T>): Loaded<T> {
  const { value, problem } = loadOne(path, format)
  if (!problem) {
    damaged.delete(path)
    return { value, problem }
  }
  const copy = loadOne(lastGood(path), format).value
  if (copy && problem !== NEWER && !damaged.has(path)) {
    damaged.add(path)
    reportDamage(path, problem)
  }
  return { value: copy, problem }
}

/** The name under which a file that we cannot read is kept. */
export function keptPath(path: string): string {
  return `${path}.kept-${statSync(path).mtime.toISOString().replaceAll(':', '-')}`
}

export async function saveStored<T extends object>(path: string, value: T, format: Format<T>): Promise<void> {
  const { problem } = loadOne(path, format)
  // A link, not a rename: if the write then fails, only the damaged file leads a reader to the good copy.
  if (problem && !existsSync(keptPath(path))) linkSync(path, keptPath(path))
  const text = encodeStored(value, format)
  const writes = [path, lastGood(path)].map((target) => writeAtomically(target, text, 0o600))
  // A caller that cleans up after a failure must not race the other write.
  await Promise.all(writes).finally(() => Promise.allSettled(writes))
  if (problem && problem !== NEWER && !damaged.has(path)) reportDamage(path, problem)
  damaged.delete(path)
}
