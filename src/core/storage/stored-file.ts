import { existsSync, linkSync, statSync } from 'node:fs'
import { z } from 'zod'
import { messageOf } from '../../shared/errors'
import type { Incidents } from '../diagnostics/incidents'
import { parseJson, readText, writeAtomically } from './files'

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

/** The name under which a file that we cannot read is kept. */
export function keptPath(path: string): string {
  return `${path}.kept-${statSync(path).mtime.toISOString().replaceAll(':', '-')}`
}

/** Reads and writes an installation's versioned files, each with a last good copy, and reports damage once. */
export class StoredFiles {
  /** The files whose last good copy has had to be used, and has not yet been written back. */
  private readonly damaged = new Set<string>()

  constructor(private readonly incidents: Incidents) {}

  isDamaged(path: string): boolean {
    return this.damaged.has(path)
  }

  load<T>(path: string, format: Format<T>): Loaded<T> {
    const { value, problem } = loadOne(path, format)
    if (!problem) {
      this.damaged.delete(path)
      return { value, problem }
    }
    const copy = loadOne(lastGood(path), format).value
    if (copy && problem !== NEWER && !this.damaged.has(path)) {
      this.damaged.add(path)
      this.reportDamage(path, problem)
    }
    return { value: copy, problem }
  }

  async save<T extends object>(path: string, value: T, format: Format<T>): Promise<void> {
    const { problem } = loadOne(path, format)
    // A link, not a rename: if the write then fails, only the damaged file leads a reader to the good copy.
    if (problem && !existsSync(keptPath(path))) linkSync(path, keptPath(path))
    const text = encodeStored(value, format)
    const writes = [path, lastGood(path)].map((target) => writeAtomically(target, text, 0o600))
    // A caller that cleans up after a failure must not race the other write.
    await Promise.all(writes).finally(() => Promise.allSettled(writes))
    if (problem && problem !== NEWER && !this.damaged.has(path)) this.reportDamage(path, problem)
    this.damaged.delete(path)
  }

  private reportDamage(path: string, problem: string): void {
    const detail = `${path} could not be read: ${problem}. Its last good contents are in use.`
    this.incidents.report({ kind: 'file-damaged', title: 'A file was damaged', detail })
  }
}
