import PQueue from 'p-queue'

/** Runs work with the same key one at a time, in order. A failure does not stop what follows it. */
export class KeyedQueue {
  private readonly queues = new Map<string, PQueue>()

  isBusy(key: string): boolean {
    return this.queues.has(key)
  }

  run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const queue =
      this.queues.get(key) ?? new PQueue({ concurrency: 1 }).on('idle', () => this.queues.delete(key))
    this.queues.set(key, queue)
    return queue.add(work)
  }

  /** Resolves once no work is left, including any that is added meanwhile. */
  async drained(): Promise<void> {
    for (const queue of this.queues.values()) await queue.onIdle()
  }
}

/** Runs `work` one at a time. All the calls that come during a run share the one run after it. */
export function coalesce<T>(work: () => Promise<T>): () => Promise<T> {
  let running: Promise<unknown> = Promise.resolve()
  let next: Promise<T> | null = null
  return () => {
    if (next) return next
    next = running.then(() => {
      next = null
      return work()
    })
    // The callers get the failure through `next`. Here it must only not stop the following run.
    running = next.catch(() => {})
    return next
  }
}
