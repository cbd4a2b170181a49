import { setTimeout } from 'node:timers/promises'

const FIRST_DELAY_MS = 1
const LONGEST_DELAY_MS = 50

/** Calls `check`, often at first and then less so, until it gives a value. `null` once the time is up. */
export async function poll<T>(
  check: () => Promise<T | null | undefined | false>,
  timeoutMs: number,
  signal?: AbortSignal,
): Promise<T | null> {
  const deadline = performance.now() + timeoutMs
  for (let delay = FIRST_DELAY_MS; ; delay = Math.min(delay * 1.1, LONGEST_DELAY_MS)) {
    const value = await check()
    if (value !== null && value !== undefined && value !== false) return value
    const left = deadline - performance.now()
    if (left <= 0) return null
    await setTimeout(Math.min(delay, left), undefined, { signal })
  }
}
