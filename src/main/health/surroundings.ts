import { accessSync, constants, statfsSync } from 'node:fs'
import type { Notice } from '../../shared/notice'

/** With less room than this, the next burst of output is lost from its log. */
const FULL_BYTES = 2 ** 20
/** Time servers correct a clock by less. */
const JUMP_MS = 30_000

/** What is wrong with the disk that holds the data dir, if anything. */
export function diskProblem(dataDir: string): Pick<Notice, 'title' | 'detail'> | null {
  const effect =
    'Terminals keep running, but their output may be missing from the log, and no new one can start.'
  try {
    accessSync(dataDir, constants.W_OK)
  } catch (error) {
    const isGone = (error as NodeJS.ErrnoException).code === 'ENOENT'
    return { title: `The data folder is ${isGone ? 'gone' : 'read-only'}`, detail: `${effect}\n${dataDir}` }
  }
  const { blocks, bavail, bsize } = statfsSync(dataDir)
  // Some file systems report no size at all.
  const isFull = blocks > 0 && bavail * bsize < FULL_BYTES
  return isFull ? { title: 'The disk is full', detail: `${effect}\n${dataDir}` } : null
}

/** Words for a change in how far the wall clock is from the steady one; `null` if it is small. */
export function describeJump(ms: number): string | null {
  if (Math.abs(ms) < JUMP_MS) return null
  const seconds = Math.round(Math.abs(ms) / 1000)
  return ms > 0
    ? `The clock jumped forward by ${seconds} s, or the machine was suspended`
    : `The clock jumped back by ${seconds} s`
}
