import { setTimeout as delay } from 'node:timers/promises'

const PATIENCE_MS = 150_000

export async function until(
  what: string,
  check: () => Promise<boolean> | boolean,
  everyMs = 200,
): Promise<void> {
  for (const deadline = performance.now() + PATIENCE_MS; !(await check()); await delay(everyMs))
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}`)
}
