import type { Command } from '../../core/tmux/command'
import type { ControlClient } from '../../core/tmux/control-client'
import { sendText } from '../../core/tmux/input'
import { forgetPacked } from '../../core/tmux/packed-history'
import type { Pane } from '../../core/tmux/panes'
import { clearHistoryAfterReset } from '../../core/tmux/reset'
import { HUB } from '../../core/tmux/server'
import {
  type Capture,
  captureCommands,
  liveSnapshot,
  parseCapture,
  rowsWithUnknownLinks,
} from '../../core/tmux/snapshot'
import type { Snapshot } from '../../shared/session'
import { CarriedState } from './carried-state'
import { Feed, type Sink } from './feed'
import { answerTo } from './queries'

/** Lines that scroll away just after a reset must not be cleared with the older ones, so the clearing waits for a lull. */
const AFTER_RESET_MS = 150

/** What a stream needs from outside tmux. */
export interface PaneContext {
  /** The state that the session's whole log leads to; `null` if it has none. */
  readLog(): Promise<CarriedState | null>
  /** Drops the pane's packed rows if the log shows that they were cleared, and says whether it did. */
  forgetClearedRows(): Promise<boolean>
}

/** One pane's output from tmux, shared by all its viewers. It flows while any of them can take it. */
export class PaneStream {
  private readonly feeds = new Set<Feed>()
  private readonly carried = new CarriedState()
  private readonly hubWindow: string
  private tmuxVersion = ''
  private isLinked = false
  private isPaused = true
  /** `null` from when output is skipped until a viewer asks to catch up. */
  private catchingUp: Promise<boolean> | null = null
  private isCaughtUp = false
  private resetTimer: NodeJS.Timeout | undefined

  constructor(
    private readonly client: ControlClient,
    readonly pane: Pick<Pane, 'id' | 'window' | 'server'>,
    private readonly context: PaneContext,
    private readonly onUnused: () => void,
  ) {
    this.hubWindow = `=${HUB}:${pane.window.slice(1)}`
  }

  add(sink: Sink): Feed {
    const feed = new Feed(this, sink)
    this.feeds.add(feed)
    feed.restart(0)
    return feed
  }

  remove(feed: Feed): void {
    if (!this.feeds.delete(feed)) return
    if (this.feeds.size > 0) return this.pauseIfUnwatched()
    this.unlink()
    this.onUnused()
  }

  close(): void {
    for (const feed of this.feeds) feed.close()
  }

  receive(bytes: Buffer): void {
    for (const feed of this.feeds) feed.receive(bytes)
    if (this.isPaused) return
    const answer = answerTo(bytes, this.tmuxVersion)
    if (answer) this.client.send(sendText(this.pane.id, answer), () => {})
    const { carried } = this
    carried.watch(bytes)
    if (carried.hasClearedHistory) this.client.send([forgetPacked(this.pane.id)], () => {})
    if (carried.hasLostCursor) this.pauseAll()
    if (!carried.afterReset) return
    clearTimeout(this.resetTimer)
    this.resetTimer = setTimeout(
      () => void this.finishReset().catch(this.pane.server.log.warn),
      AFTER_RESET_MS,
    )
  }

  /** Output has been skipped, so a snapshot may lack the pen or a mode. */
  get mustCatchUp(): boolean {
    return !this.isCaughtUp
  }

  /** Learns from the log what the skipped output changed. Resolves to whether a new snapshot would differ. */
  catchUp(): Promise<boolean> {
    const work = async (): Promise<boolean> => {
      const [logged, wereCleared] = await Promise.all([
        this.context.readLog(),
        this.context.forgetClearedRows(),
      ])
      if (this.catchingUp !== own) return false
      const before = JSON.stringify(this.carried.toSequences())
      if (logged) this.carried.fillFrom(logged)
      const hasChanged = JSON.stringify(this.carried.toSequences()) !== before
      this.isCaughtUp = true
      return (await this.finishReset()) || hasChanged || wereCleared
    }
    const own: Promise<boolean> = (this.catchingUp ??= work().catch((error: unknown) => {
      this.pane.server.log.warn(error)
      return false
    }))
    return own
  }

  /** Runs commands that change the whole picture, such as a resize. A viewer that is behind sees that later. */
  redraw(commands: Command[]): void {
    const [first, ...others] = [...this.feeds].filter((feed) => !feed.isBehind)
    if (!first) return this.client.send(commands, () => {})
    first.redraw(commands)
    for (const feed of others) feed.redraw([])
  }

  /** Every viewer starts over with a snapshot, as when tmux has dropped output that this process was slow to read. */
  pauseAll(): void {
    for (const feed of this.feeds) feed.pause()
  }

  pauseIfUnwatched(): void {
    if (this.isPaused || [...this.feeds].some((feed) => !feed.isPaused)) return
    this.skipOutput()
    this.client.send([this.flow('pause')], () => {})
  }

  /**
   * Lets the output flow, and takes a snapshot after which it goes on exactly. `take` is called before any later
   * output is received, and never if tmux fails: then every viewer starts over.
   */
  capture(
    historyLines: number,
    first: Command[],
    take: (snapshot: Snapshot, hasScrollback: boolean) => void,
    rowsAlone: number[] = [],
  ): void {
    const setUp = [
      // Pausing drops queued output. A stream that is in step keeps it, so that the carried state stays exact.
      ...(this.isPaused ? [this.flow('pause')] : []),
      ...(this.isLinked ? [] : [['link-window', '-d', '-s', this.pane.window, '-t', this.hubWindow]]),
      ...first,
      this.flow('continue'),
    ]
    this.isLinked = true
    this.isPaused = false
    this.client.send([...setUp, ...captureCommands(this.pane.id, historyLines, rowsAlone)], (result) => {
      if (this.feeds.size === 0) return
      if (result instanceof Error) return this.startOver()
      let capture: Capture
      try {
        capture = parseCapture(result.slice(setUp.length), historyLines, rowsAlone)
      } catch {
        // The reply was damaged on its way.
        return this.startOver()
      }
      const unknown = rowsAlone.length > 0 ? [] : rowsWithUnknownLinks(capture)
      if (unknown.length > 0) return this.capture(historyLines, [], take, unknown)
      this.tmuxVersion = capture.state.version
      this.carried.noteSnapshot(capture.covered !== null)
      take(liveSnapshot(capture, this.carried.toSequences()), capture.hasScrollback)
    })
  }

  private finishReset(): Promise<boolean> {
    const output = this.carried.afterReset
    this.carried.afterReset = ''
    return clearHistoryAfterReset(this.pane, output)
  }

  private skipOutput(): void {
    this.isPaused = true
    this.isCaughtUp = false
    this.catchingUp = null
    this.carried.skip()
  }

  /** The failure may have come before or after the window was linked, so it is linked anew. */
  private startOver(): void {
    this.unlink()
    for (const feed of this.feeds) feed.retryLater()
  }

  private unlink(): void {
    this.isLinked = false
    this.skipOutput()
    // Pause first: tmux keeps buffering an unlinked pane's output for this client.
    this.client.send([this.flow('pause'), ['unlink-window', '-t', this.hubWindow]], () => {})
  }

  private flow(change: 'pause' | 'continue'): Command {
    return ['refresh-client', '-A', `${this.pane.id}:${change}`]
  }
}
