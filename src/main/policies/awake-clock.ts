/** Ticks come every few seconds, so a longer gap than this is a suspend or a clock that was set. */
const LONGEST_TICK_MS = 60_000
const REMEMBERED_GAPS = 100

/** Keeps the time that the machine spent suspended from counting as idle time. */
export class AwakeClock {
  private gaps: { from: number; ms: number }[] = []

  constructor(private lastTick: number) {}

  tick(now: number): void {
    const ms = now - this.lastTick
    if (ms > LONGEST_TICK_MS) this.gaps = [...this.gaps.slice(-REMEMBERED_GAPS), { from: this.lastTick, ms }]
    this.lastTick = now
  }

  /** Moves a past moment forward by every suspend since. */
  shift(moment: number): number {
    const suspended = this.gaps.map(({ from, ms }) => Math.min(ms, Math.max(0, from + ms - moment)))
    return suspended.reduce((sum, ms) => sum + ms, moment)
  }
}
