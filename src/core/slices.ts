import { setImmediate as nextTurn } from 'node:timers/promises'

const SLICE_MS = 3

/** Shared, so that jobs which run at once or one after another do not each take a slice of the same turn. */
let turnStartedAt: number | null = null

function isTurnSpent(): boolean {
  if (turnStartedAt !== null) return performance.now() - turnStartedAt >= SLICE_MS
  turnStartedAt = performance.now()
  setImmediate(() => (turnStartedAt = null))
  return false
}

/** `map` for work that grows with the number of sessions. It lets keys and output through every few milliseconds. */
export async function mapInSlices<Item, Result>(
  items: Item[],
  take: (item: Item, at: number) => Result,
): Promise<Result[]> {
  const results: Result[] = []
  for (const item of items) {
    if (isTurnSpent()) await nextTurn()
    results.push(take(item, results.length))
  }
  // What the caller does with many results takes time too.
  if (items.length > 100) await nextTurn()
  return results
}
