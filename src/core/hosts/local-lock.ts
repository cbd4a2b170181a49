import { mkdir } from 'node:fs/promises'
import { dirname } from 'node:path'
import { lock } from 'proper-lockfile'
import { KeyedQueue } from '../keyed-queue'

/** A holder that was killed blocks the others for this long. A living one renews its lock. */
const STALE_MS = 5000
const RETRY = { retries: 3000, minTimeout: 4, maxTimeout: 20, factor: 1.3, randomize: true }

/** Callers in one process line up here, so that only the first of them polls the disk. */
const queue = new KeyedQueue()

async function hold<T>(path: string, work: () => Promise<T>): Promise<T> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 })
  // A laptop that sleeps mid-way outlasts the renewal. The work is short, so it is left to finish.
  const release = await lock(path, {
    realpath: false,
    stale: STALE_MS,
    retries: RETRY,
    onCompromised: () => {},
  })
  try {
    return await work()
  } finally {
    await release().catch(() => {})
  }
}

export function withFileLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  return queue.run(path, () => hold(path, work))
}
