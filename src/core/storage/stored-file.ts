import { renameSync } from 'node:fs'
import { writeFile } from 'atomically'
import { z } from 'zod'
import { messageOf } from '../../shared/errors'
import { parseJson, readText } from './json-text'

export interface Format<T> {
  version: number
  schema: z.ZodType<T>
  /** For a large file that nobody edits: `JSON.parse` is twenty times faster than the tolerant parser. */
  parse?: (text: string) => unknown
}

export interface Loaded<T> {
  /** The file's contents, else its last good copy, else `null`. */
  value: T | null
  /** Why the file itself could not be used. */
  problem: string | null
}

const versioned = z.object({ version: z.int() })
const lastGood = (path: string): string => `${path}.last-good`

export function decodeStored<T>(text: string, format: Format<T>): T {
  const raw = (format.parse ?? parseJson)(text)
  const header = versioned.safeParse(raw)
  if (!header.success) throw new Error('it has no format version')
  if (header.data.version > format.version) throw new Error('it was written by a newer release of Tundra')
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

export function loadStored<T>(path: string, format: Format<T>): Loaded<T> {
  const loaded = loadOne(path, format)
  return loaded.problem ? { ...loaded, value: loadOne(lastGood(path), format).value } : loaded
}

/** Moves a file that we cannot read out of the way of the next save. Returns where it went. */
export function setAside(path: string): string {
  const kept = `${path}.kept-${new Date().toISOString().replaceAll(':', '-')}`
  renameSync(path, kept)
  return kept
}

export async function saveStored<T extends object>(path: string, value: T, format: Format<T>): Promise<void> {
  if (loadOne(path, format).problem) setAside(path)
  const text = encodeStored(value, format)
  await Promise.all([path, lastGood(path)].map((target) => writeFile(target, text, { mode: 0o600 })))
}
