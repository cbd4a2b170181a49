import type { Command } from '../../core/tmux/command'
import type { ControlClient } from '../../core/tmux/control-client'
import type { Pane } from '../../core/tmux/panes'
import { HUB } from '../../core/tmux/server'
import { captureCommands, historySize, liveSnapshot } from '../../core/tmux/snapshot'
import type { Snapshot } from '../../shared/session'
import { CarriedState } from './carried-state'
import { Feed, type Sink } from './feed'

/** One pane's output from tmux, shared by all its viewers. It flows while any of them can take it. */
export class PaneStream {
  private readonly feeds = new Set<Feed>()
  private readonly carried = new CarriedState()
  private readonly hubWindow: string
  private isLinked = false
  private isPaused = true

  constructor(
    private readonly client: ControlClient,
    readonly pane: Pick<Pane, 'id' | 'window' | 'server'>,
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
    if (!this.isPaused) this.carried.watch(bytes)
    for (const feed of this.feeds) feed.receive(bytes)
  }

  /** Runs commands that change the whole picture, such as a resize. A viewer that is behind sees that later. */
  redraw(commands: Command[]): void {
    const [first, ...others] = [...this.feeds].filter((feed) => !feed.isBehind)
    if (!first) return this.client.send(commands, () => {})
    first.redraw(commands)
    for (const feed of others) feed.redraw([])
  }

  /** tmux has dropped output, because this process was slow to read it. */
  pausedByTmux(): void {
    for (const feed of this.feeds) feed.pause()
  }

  pauseIfUnwatched(): void {
    if (this.isPaused || [...this.feeds].some((feed) => !feed.isPaused)) return
    this.isPaused = true
    this.carried.skip()
    this.client.send([this.flow('pause')], () => {})
  }

  /**
   * Lets the output flow, and takes a snapshot after which it goes on exactly. `take` is called before any later
   * output is received, and never if tmux fails: then every viewer starts over.
   */
  capture(
    historyLines: number,
    first: Command[],
    take: (snapshot: Snapshot, linesInTmux: number) => void,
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
    this.client.send([...setUp, ...captureCommands(this.pane.id, historyLines)], (result) => {
      if (this.feeds.size === 0) return
      if (result instanceof Error) return this.startOver()
      const replies = result.slice(setUp.length)
      let snapshot: Snapshot
      try {
        snapshot = liveSnapshot(replies, this.carried.toSequences())
      } catch (error) {
        this.pane.server.log.warn('A snapshot was damaged on its way from tmux', error)
        return this.startOver()
      }
      take(snapshot, historySize(replies))
    })
  }

  /** The failure may have come before or after the window was linked, so it is linked anew. */
  private startOver(): void {
    this.unlink()
    for (const feed of this.feeds) feed.retryLater()
  }

  private unlink(): void {
    this.isLinked = false
    this.isPaused = true
    // Pause first: tmux keeps buffering an unlinked pane's output for this client.
    this.client.send([this.flow('pause'), ['unlink-window', '-t', this.hubWindow]], () => {})
  }

  private flow(change: 'pause' | 'continue'): Command {
    return ['refresh-client', '-A', `${this.pane.id}:${change}`]
  }
}
