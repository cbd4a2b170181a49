/** Runs work with the same key one at a time, in order. A failure does not stop what follows it. */
export class KeyedQueue {
  private readonly tails = new Map<string, Promise<unknown>>()

  isBusy(key: string): boolean {
    return this.tails.has(key)
  }

  run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const result = (this.tails.get(key) ?? Promise.resolve()).then(work)
    const tail = result
      .catch(() => {})
      .finally(() => {
        if (this.tails.get(key) === tail) this.tails.delete(key)
      })
    this.tails.set(key, tail)
    return result
  }
}
