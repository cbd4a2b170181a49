import { mkdir } from 'node:fs/promises'
import { dirname } from 'node:path'
import { lock } from 'proper-lockfile'
import { KeyedQueue } from '../keyed-queue'
import { poll } from '../poll'

/** A holder that was killed blocks the others for this long. A living one renews its lock. */
const STALE_MS = 5000
const LONGEST_WAIT_MS = 60_000

/** Callers in one process line up here, so that only the first of them polls the disk. */
const queue = new KeyedQueue()

/** `null` while another process holds it. Any other failure, such as a full disk, is not worth waiting for. */
function tryLock(path: string): Promise<(() => Promise<void>) | null> {
  // A laptop that sleeps mid-way outlasts the renewal. The work is short, so it is left to finish.
  const options = { realpath: false, stale: STALE_MS, onCompromised: (): void => {} }
  return lock(path, options).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ELOCKED') throw error
    return null
  })
}

async function hold<T>(path: string, work: () => Promise<T>): Promise<T> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 })
  const release = await poll(() => tryLock(path), LONGEST_WAIT_MS)
  if (!release) throw new Error(`Another Tundra process has held ${path}.lock for a minute`)
  try {
    return await work()
  } finally {
    await release().catch(() => {})
  }
}

export function withFileLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  return queue.run(path, () => hold(path, work))
}
