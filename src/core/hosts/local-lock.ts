import { rmdirSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import { lock } from 'proper-lockfile'
import type { Log } from '../diagnostics/log'
import { KeyedQueue } from '../scheduling/queues'
import { poll } from '../scheduling/poll'
import { makeFolder } from '../storage/files'

/** A holder that was killed blocks the others for this long. A living one renews its lock. */
const STALE_MS = 5000
const RENEW_MS = 1000
const LONGEST_WAIT_MS = 60_000
const DISK_REFUSES = ['ENOSPC', 'EDQUOT', 'EROFS']

type Release = () => Promise<void>

/** `null` while another process holds it. */
function tryLock(path: string, log: Log): Promise<Release | null> {
  // The library's own test for a stale lock trusts the wall clock, so it is turned off.
  const options = { realpath: false, stale: Infinity, update: RENEW_MS, onCompromised: log.warn }
  return lock(path, options).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ELOCKED') throw error
    return null
  })
}

/** Not with `rmSync`, whose error for a read-only disk has no code. */
function removeLock(folder: string): void {
  try {
    rmdirSync(folder)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error
  }
}

/** Gives a function that removes the lock once it has been seen unrenewed for long enough. */
function staleLockRemover(folder: string): () => void {
  let seen = { stamp: '', at: 0 }
  return () => {
    const stats = statSync(folder, { throwIfNoEntry: false })
    const stamp = `${stats?.ino} ${stats?.mtimeMs}`
    if (stamp !== seen.stamp) seen = { stamp, at: performance.now() }
    else if (stats && performance.now() - seen.at > STALE_MS) removeLock(folder)
  }
}

async function acquire(path: string, log: Log): Promise<Release> {
  makeFolder(dirname(path))
  const removeIfStale = staleLockRemover(`${path}.lock`)
  const release = await poll(async () => {
    const held = await tryLock(path, log)
    if (!held) removeIfStale()
    return held
  }, LONGEST_WAIT_MS)
  if (!release) throw new Error(`Another Tundra process has held ${path}.lock for a minute`)
  return release
}

async function hold<T>(path: string, work: () => Promise<T>, log: Log): Promise<T> {
  // Typing, ending a session and reconnecting need no disk, and are how the user makes room on it.
  const release = await acquire(path, log).catch((error: NodeJS.ErrnoException) => {
    if (!DISK_REFUSES.includes(error.code ?? '')) throw error
  })
  try {
    return await work()
  } finally {
    // The work is done either way, and a lock that stays behind goes stale.
    await release?.().catch(log.warn)
  }
}

/**
 * Gives a function that runs work under the lock at a path. Its callers line up, so that only the first of them polls
 * the disk. While the disk refuses to hold a lock, that line is all that keeps them apart.
 */
export function fileLocks(log: Log): <T>(path: string, work: () => Promise<T>) => Promise<T> {
  const queue = new KeyedQueue()
  return (path, work) => queue.run(path, () => hold(path, work, log))
}
