import { mkdirSync, readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { Readable } from 'node:stream'
import { writeFile } from 'atomically'
import { parse, type ParseError, printParseErrorCode } from 'jsonc-parser'
import stripJsonComments from 'strip-json-comments'

/** With the folders above it, private to the user. Node's `recursive` reports a full or read-only disk as ENOENT. */
export function makeFolder(path: string, hasParent = false): void {
  try {
    mkdirSync(path, 0o700)
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    if (code === 'EEXIST') return
    if (code !== 'ENOENT' || hasParent) throw error
    makeFolder(dirname(path))
    makeFolder(path, true)
  }
}

/** Replaces a file with all of the content, or rejects and leaves it as it was. */
export function writeAtomically(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
  // Given bytes, the library writes once and takes a short write, as on a nearly full disk, for success.
  return writeFile(path, Readable.from([Buffer.from(content)]), { mode })
}

/** `null` when the file does not exist. The decoder drops a byte-order mark. */
export function readText(path: string): string | null {
  try {
    return new TextDecoder().decode(readFileSync(path))
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return null
    throw error
  }
}

/** As tolerant as `parseJson` and several times faster, but its errors name no line. For files that are many. */
export const parseJsonQuickly = (text: string): unknown =>
  JSON.parse(stripJsonComments(text, { trailingCommas: true }))

/** Reads JSON as people save it, with comments and trailing commas. Throws, naming the line, on anything else. */
export function parseJson(text: string): unknown {
  const errors: ParseError[] = []
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true })
  const [first] = errors
  if (!first) return value
  const line = text.slice(0, first.offset).split('\n').length
  const cause = printParseErrorCode(first.error).replace(/(?<=.)[A-Z]/g, ' $&')
  throw new Error(`${cause.toLowerCase()} on line ${line}`)
}
