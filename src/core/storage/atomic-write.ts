import { Readable } from 'node:stream'
import { writeFile } from 'atomically'

/** Replaces a file with all of the content, or rejects and leaves it as it was. */
export function writeAtomically(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
  // Given bytes, the library writes once and takes a short write, as on a nearly full disk, for success.
  return writeFile(path, Readable.from([Buffer.from(content)]), { mode })
}
