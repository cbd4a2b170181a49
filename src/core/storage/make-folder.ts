import { mkdirSync } from 'node:fs'
import { dirname } from 'node:path'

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
