// What a review that is on screen keeps up to date. Nothing is asked for one that is small or out of view.
import { useEffect, useState } from 'react'
import { create } from 'zustand'
import { messageOf } from '../../../shared/errors'
import type { Changes, FileChange, FileDiff, Notes, ReviewedFile } from '../../../shared/review'
import type { Folder } from '../../../shared/tasks'
import { tundra } from '../../state/bridge'
import { useLink } from '../../state/link'

const POLL_MS = 1000
/** In a large repository, the pause is at least this many times as long as git took. */
const PAUSE_PER_READING = 8
const PICTURED_FILES = 12

/** The little that is kept of a review while it is released: its picture, and where the user was. */
export interface Remembered {
  picture?: Pick<Changes, 'files' | 'added' | 'removed'> & { first: FileChange[] }
  path?: string
  topLine?: number
}

export const useRemembered = create<Record<string, Remembered>>(() => ({}))

export const remember = (id: string, change: Remembered): void =>
  useRemembered.setState((all) => ({ [id]: { ...all[id], ...change } }))

export function useChanges(
  id: string,
  { host, folder }: Folder,
): { changes: Changes | null; problem: string | null } {
  const [changes, setChanges] = useState<Changes | null>(null)
  const [problem, setProblem] = useState<string | null>(null)
  useEffect(() => {
    let [stamp, isShown, timer]: [string | null, boolean, number?] = [null, true]
    async function poll(): Promise<void> {
      const start = performance.now()
      try {
        const found = await tundra.reviews.changes({ host, folder }, stamp)
        setProblem(null)
        if (found) {
          const { files, added, removed, listed } = found
          stamp = found.stamp
          setChanges(found)
          remember(id, { picture: { files, added, removed, first: listed.slice(0, PICTURED_FILES) } })
        }
      } catch (error) {
        setProblem(messageOf(error))
      }
      if (isShown)
        timer = window.setTimeout(
          () => void poll(),
          Math.max(POLL_MS, (performance.now() - start) * PAUSE_PER_READING),
        )
    }
    void poll()
    return () => {
      isShown = false
      clearTimeout(timer)
    }
  }, [id, host, folder])
  return { changes, problem }
}

const NO_NOTES: Notes = { comments: [], viewed: [] }

export function useNotes({ host, folder }: Folder): Notes {
  const [notes, setNotes] = useState(NO_NOTES)
  const comebacks = useLink((link) => link.comebacks)
  useEffect(() => {
    void tundra.reviews.notes({ host, folder }).then(setNotes)
    return tundra.reviews.onNotes(
      (changed) => changed.host === host && changed.folder === folder && setNotes(changed.notes),
    )
  }, [host, folder, comebacks])
  return notes
}

/** The last text stays until the next has come, so that a file which is being written does not flicker. */
export function useFileDiff(
  { host, folder }: Folder,
  { path, stamp }: Pick<ReviewedFile, 'path' | 'stamp'>,
): FileDiff | null {
  const [diff, setDiff] = useState<FileDiff | null>(null)
  useEffect(() => {
    let isWanted = true
    void tundra.reviews
      .file({ host, folder }, path)
      .catch((error: unknown) => ({ text: null, note: messageOf(error) }))
      .then((found) => isWanted && setDiff(found))
    return () => void (isWanted = false)
  }, [host, folder, path, stamp])
  return diff
}
