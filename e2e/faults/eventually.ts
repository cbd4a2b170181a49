import { setTimeout } from 'node:timers/promises'

/** Only a failure waits this long, so it can be generous to a busy machine. */
const PATIENCE_MS = 30_000

/** Repeats `check` until it stops throwing, and otherwise fails with its last error. */
export async function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  const deadline = performance.now() + PATIENCE_MS
  for (let delay = 40; ; delay = Math.min(delay * 1.3, 200)) {
    try {
      return await check()
    } catch (error) {
      if (performance.now() > deadline) throw error
    }
    await setTimeout(delay)
  }
}
