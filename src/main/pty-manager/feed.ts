import type { Command } from '../../core/tmux/command'
import type { Snapshot } from '../../shared/session'
import type { PaneStream } from './pane-stream'

/** Output faster than this is a flood: nobody can read it, and the program runs faster unwatched. */
const FLOOD_BYTES = 128 * 1024
const FLOOD_WINDOW_MS = 100
/** Just after a flood, this much output shows that the flood goes on. Drawing more of it would only delay other terminals' keys. */
const STILL_FLOODING_BYTES = 4 * 1024
const MOST_UNACKNOWLEDGED_BYTES = 512 * 1024
/** How long a flood runs unwatched between two snapshots of it. A key may end it, so then it is shorter for a while. */
const PAUSE_MS = { usual: 250, afterKey: 25 }
const AFTER_KEY_MS = 500
/** A snapshot delays the keys typed in other terminals, so it waits this long for a break in them. */
const LONGEST_PAUSE_MS = 2000
/** Scrollback is slow to rebuild, so it follows the screen once output has been calm for this long. */
const CALM_MS = 200

const ESCAPE = 0x1b
const SCREEN_TITLE = 0x6b
const APPLICATION_COMMAND = 0x5f

export interface Sink {
  snapshot(snapshot: Snapshot): void
  output(bytes: Uint8Array): void
  scrollbackLines(): number
}

/**
 * What one viewer gets of a pane: a snapshot, then the program's own bytes from exactly that point. Whenever
 * bytes must be dropped for this viewer, it pauses and starts over with a new snapshot. The others go on.
 */
export class Feed {
  private state: 'capturing' | 'starting' | 'flowing' | 'paused' | 'closed' = 'paused'
  private capture = 0
  private timer: NodeJS.Timeout | undefined
  private unacknowledged = 0
  private flood = { since: 0, bytes: 0 }
  private pausedAt = -Infinity
  private resumedAt = -Infinity
  private typedAt = -Infinity
  private typedElsewhereAt = -Infinity
  private afterEscape = false

  constructor(
    readonly stream: PaneStream,
    private readonly sink: Sink,
  ) {}

  get isOpen(): boolean {
    return this.state !== 'closed'
  }

  get isPaused(): boolean {
    return this.state === 'paused'
  }

  /** It is paused, and its viewer has yet to draw much of what it was sent. */
  get isBehind(): boolean {
    return this.isPaused && this.unacknowledged > FLOOD_BYTES
  }

  receive(bytes: Buffer): void {
    if (this.state !== 'starting' && this.state !== 'flowing') return
    // The snapshot fell inside a character, whose first bytes only tmux has.
    if (this.state === 'starting' && (bytes[0]! & 0xc0) === 0x80) return this.restart(0)
    this.state = 'flowing'

    const now = performance.now()
    if (now - this.flood.since > FLOOD_WINDOW_MS) this.flood = { since: now, bytes: 0 }
    this.flood.bytes += bytes.length
    const most = now - this.resumedAt < CALM_MS ? STILL_FLOODING_BYTES : FLOOD_BYTES
    if (this.flood.bytes > most || this.unacknowledged > MOST_UNACKNOWLEDGED_BYTES) return this.pause()
    this.unacknowledged += bytes.length
    this.sink.output(this.hideScreenTitles(bytes))
  }

  acknowledge(length: number): void {
    this.unacknowledged = Math.max(0, this.unacknowledged - length)
  }

  /** The user has typed into the pane, and is waiting to see the effect. */
  noteKey(): void {
    const hadRecentKey = performance.now() - this.typedAt < AFTER_KEY_MS
    this.typedAt = performance.now()
    if (this.state === 'paused' && !hadRecentKey) this.resumeOnceCaughtUp()
  }

  /** The user has typed into another pane. */
  noteKeyElsewhere(): void {
    this.typedElsewhereAt = performance.now()
  }

  pause(): void {
    if (this.state !== 'starting' && this.state !== 'flowing') return
    this.state = 'paused'
    this.pausedAt = performance.now()
    this.stream.pauseIfUnwatched()
    this.resumeOnceCaughtUp()
  }

  retryLater(): void {
    this.state = 'paused'
    this.resumeOnceCaughtUp()
  }

  redraw(first: Command[]): void {
    this.restart(this.sink.scrollbackLines(), first)
  }

  restart(historyLines: number, first: Command[] = []): void {
    clearTimeout(this.timer)
    this.state = 'capturing'
    const capture = ++this.capture
    this.stream.capture(historyLines, first, (snapshot, hasScrollback) => {
      if (this.state !== 'capturing' || capture !== this.capture) return
      this.state = 'starting'
      this.flood = { since: performance.now(), bytes: 0 }
      this.afterEscape = snapshot.data.endsWith('\x1b')
      const wanted = this.sink.scrollbackLines()
      const isPartial = historyLines < wanted && hasScrollback
      this.sink.snapshot({ ...snapshot, isPartial })
      if (isPartial || this.stream.mustCatchUp)
        this.after(CALM_MS, () => void this.complete(capture, isPartial))
    })
  }

  /** Sends what the last snapshot lacked: the scrollback, or what only the log could tell. */
  private async complete(capture: number, isPartial: boolean): Promise<void> {
    const hasChanged = await this.stream.catchUp()
    const isCurrent = capture === this.capture && (this.state === 'starting' || this.state === 'flowing')
    if (isCurrent && (isPartial || hasChanged)) this.restart(this.sink.scrollbackLines())
  }

  close(): void {
    this.state = 'closed'
    clearTimeout(this.timer)
    this.stream.remove(this)
  }

  private after(ms: number, work: () => void): void {
    clearTimeout(this.timer)
    this.timer = setTimeout(work, ms)
  }

  private resumeOnceCaughtUp(): void {
    const hasRecentKey = performance.now() - this.typedAt < AFTER_KEY_MS
    this.after(PAUSE_MS[hasRecentKey ? 'afterKey' : 'usual'], () => {
      const now = performance.now()
      const isInTheWay = !hasRecentKey && now - this.typedElsewhereAt < PAUSE_MS.usual
      if (this.isBehind || (isInTheWay && now - this.pausedAt < LONGEST_PAUSE_MS))
        return this.resumeOnceCaughtUp()
      this.resumedAt = now
      this.restart(0)
    })
  }

  /** xterm prints the text of `ESC k title ESC \`. As an application command, it is skipped. */
  private hideScreenTitles(bytes: Buffer): Uint8Array {
    const copy = new Uint8Array(bytes)
    for (let at = copy.indexOf(SCREEN_TITLE); at !== -1; at = copy.indexOf(SCREEN_TITLE, at + 1)) {
      if (at === 0 ? this.afterEscape : copy[at - 1] === ESCAPE) copy[at] = APPLICATION_COMMAND
    }
    this.afterEscape = copy.at(-1) === ESCAPE
    return copy
  }
}
