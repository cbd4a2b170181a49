import { setImmediate as afterInput } from 'node:timers/promises'

const SLICE_MS = 2

// These two describe the event loop, of which a process has one, so they belong to no installation. They are
// shared so that jobs which run at once, or one after another, do not each take a slice of the same turn.
let turnStartedAt: number | null = null
let lastTurn = Promise.resolve()

/** Waits for a turn of the event loop that no other long job has, so that keys and output come between any two. */
export const nextTurn = (): Promise<void> => (lastTurn = lastTurn.then(() => afterInput()))

function isTurnSpent(): boolean {
  if (turnStartedAt !== null) return performance.now() - turnStartedAt >= SLICE_MS
  turnStartedAt = performance.now()
  setImmediate(() => (turnStartedAt = null))
  return false
}

/** Ends the turn between two steps that each go through this many items. */
export const turnAfter = (count: number): Promise<void> | null => (count > 100 ? nextTurn() : null)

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
  await turnAfter(items.length)
  return results
}
