/** The timers and background work of one part, which end together when it is disposed of. */
export class Timers {
  private readonly pending = new Set<NodeJS.Timeout>()
  private readonly running = new Set<Promise<unknown>>()
  private isDisposed = false

  constructor(private readonly onFailure: (error: unknown) => void) {}

  /** Starts work that nobody waits for. */
  run(work: () => unknown): void {
    if (this.isDisposed) return
    const done: Promise<unknown> = (async () => work())()
      .catch(this.onFailure)
      .finally(() => this.running.delete(done))
    this.running.add(done)
  }

  after(ms: number, work: () => unknown): void {
    if (this.isDisposed) return
    const timer = setTimeout(() => {
      this.pending.delete(timer)
      this.run(work)
    }, ms).unref()
    this.pending.add(timer)
  }

  every(ms: number, work: () => unknown): void {
    if (!this.isDisposed) this.pending.add(setInterval(() => this.run(work), ms).unref())
  }

  /** Starts nothing more, and resolves once what is under way has finished. */
  async dispose(): Promise<void> {
    this.isDisposed = true
    for (const timer of this.pending) clearTimeout(timer)
    await Promise.all(this.running)
  }
}
