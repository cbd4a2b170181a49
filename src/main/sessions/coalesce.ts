/** Runs `work` one at a time. All the calls that come during a run share the one run after it. */
export function coalesce(work: () => Promise<void>): () => Promise<void> {
  let running: Promise<unknown> = Promise.resolve()
  let next: Promise<void> | null = null
  return () => {
    if (next) return next
    next = running.then(() => {
      next = null
      return work()
    })
    running = next.catch(() => {})
    return next
  }
}
