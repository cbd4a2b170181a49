import pTimeout from 'p-timeout'
import type { Log } from '../../core/diagnostics/log'
import type { Session } from '../../core/model/session'
import type { Sessions } from '../../core/sessions/sessions'
import { logUnlessAway } from '../../core/tmux/errors'
import { forgetPackedIfOutdated } from '../../core/tmux/packed-history'
import { resizeCommand } from '../../core/tmux/panes'
import { fillErasedEnd, trimRows } from '../../core/tmux/captured-rows'
import type { SessionId, TerminalSize } from '../../shared/session'
import type { Preview } from '../../shared/session-view'
import type { Client } from '../clients/client'
import type { Clients } from '../clients/clients'
import type { Connections } from './connections'
import type { Feed } from './feed'
import { LoggedState } from './logged-state'

const HIDE_CURSOR = '\x1b[?25l'
/** A host that has stopped answering must not hold up the previews of the others. */
const SLOW_HOST_MS = 1500

/** The service's side of an xterm that a client holds. */
export interface Viewer {
  readonly client: Client
  readonly id: SessionId
  /** False once parking has detached it. */
  follows: boolean
  feed: Feed | null
  /** Names the still picture that it was last sent, of a session with no pane to stream. */
  still: string | null
  /** It has been streamed to, so it shows more than any picture kept for an outage. */
  hasStreamed: boolean
}

interface Sources {
  sessions: Sessions
  connections: Connections
  clients: Clients
  log: Log
  scrollbackLines: (id: SessionId) => number
}

/** Keeps each xterm of each client showing its session: a stream while there is a pane, else a still picture. */
export class Viewers {
  private readonly bySession = new Map<SessionId, Map<Client, Viewer>>()
  private readonly logged = new Map<SessionId, LoggedState>()

  constructor(private readonly sources: Sources) {
    sources.sessions.monitor.on('refreshed', () => this.all().forEach((viewer) => this.sync(viewer)))
    sources.sessions.monitor.on('changed', ({ removed }) => removed.forEach((id) => this.logged.delete(id)))
    sources.clients.on('closed', (client) => {
      for (const id of this.bySession.keys()) this.forget(client, id)
    })
  }

  all(): Viewer[] {
    return [...this.bySession.keys()].flatMap((id) => this.of(id))
  }

  of(id: SessionId): Viewer[] {
    return [...(this.bySession.get(id)?.values() ?? [])]
  }

  view(client: Client, id: SessionId, hasContents: boolean): void {
    if (client.closed.aborted) return
    if (!hasContents) this.forget(client, id)
    const viewer = this.find(client, id) ?? {
      client,
      id,
      follows: true,
      feed: null,
      still: null,
      hasStreamed: false,
    }
    viewer.follows = true
    this.bySession.set(id, (this.bySession.get(id) ?? new Map<Client, Viewer>()).set(client, viewer))
    this.sync(viewer)
  }

  acknowledge(client: Client, id: SessionId, length: number): void {
    this.find(client, id)?.feed?.acknowledge(length)
  }

  /** The user has typed into this terminal, so its snapshots go ahead of those of other terminals. */
  noteKey(id: SessionId): void {
    for (const viewer of this.all()) viewer.feed?.[viewer.id === id ? 'noteKey' : 'noteKeyElsewhere']()
  }

  /** Stops its stream. The xterm keeps what it shows. */
  detach(viewer: Viewer): void {
    viewer.feed?.close()
    viewer.feed = null
    viewer.follows = false
  }

  /** Tells the client to dispose of the xterm. */
  release({ client, id }: Viewer): void {
    this.forget(client, id)
    client.events.terminal.onRelease(id)
  }

  /** The client has disposed of the xterm. */
  forget(client: Client, id: SessionId): void {
    const viewer = this.find(client, id)
    if (viewer) this.detach(viewer)
    this.bySession.get(id)?.delete(client)
    if (this.bySession.get(id)?.size === 0) this.bySession.delete(id)
  }

  /**
   * For a session that is going to sleep. Viewers on screen keep their picture, rather than show the shell
   * being ended, and the others are released. Gives the function to call afterwards.
   */
  freeze(id: SessionId): () => void {
    const shown = this.of(id).filter(({ client }) => client.parkedSince(id) === null)
    for (const viewer of this.of(id)) this[shown.includes(viewer) ? 'detach' : 'release'](viewer)
    return () => shown.forEach(({ client }) => this.find(client, id) && this.view(client, id, true))
  }

  async resize(id: SessionId, size: TerminalSize): Promise<void> {
    const { sessions } = this.sources
    const { pane, server } = sessions.monitor.require(id)
    const stream = this.of(id).find(({ feed }) => feed?.isOpen)?.feed?.stream
    const commands = pane && [forgetPackedIfOutdated(pane.id), resizeCommand(pane.window, size)]
    if (commands && stream) stream.redraw(commands)
    else if (commands) await server.run(commands)
    await sessions.noteSize(id, size)
  }

  async clearScrollback(id: SessionId): Promise<void> {
    await this.sources.sessions.clearScrollback(id)
    this.of(id)
      .find(({ feed }) => feed?.isOpen)
      ?.feed?.stream.redraw([])
    for (const viewer of this.of(id)) {
      viewer.still = null
      this.sync(viewer)
    }
  }

  /** Pictures of screens, which need no stream and wake nothing. One that cannot be read now is left out. */
  async previews(ids: SessionId[]): Promise<Preview[]> {
    const { sessions, log } = this.sources
    const previews = sessions.monitor.some(ids).map(async (session) => {
      const reading = this.visibleRows(session).catch(logUnlessAway(log, 'A preview could not be read'))
      const rows = await pTimeout(reading, { milliseconds: SLOW_HOST_MS, message: false })
      return rows ? { id: session.id, rows } : []
    })
    return (await Promise.all(previews)).flat()
  }

  private async visibleRows(session: Session): Promise<string[]> {
    const { pane, server, record } = session
    if (pane) {
      await this.sources.connections.attachNow(server)
      return trimRows((await server.run([['capture-pane', '-peN', '-t', pane.id]]))[0] ?? '')
    }
    const { data } = await this.sources.sessions.lastScreen(session)
    const { cols, rows } = record.size
    return data
      .split('\r\n')
      .slice(-rows)
      .map((row) => fillErasedEnd(row, cols))
  }

  private find(client: Client, id: SessionId): Viewer | undefined {
    return this.bySession.get(id)?.get(client)
  }

  private sync(viewer: Viewer): void {
    const { sessions, connections, scrollbackLines, log } = this.sources
    const { id, feed, client } = viewer
    const session = sessions.monitor.get(id)
    if (!session || !viewer.follows) return
    const pane = session.pane?.dead ? null : session.pane
    // Each server numbers its own panes.
    if (feed?.isOpen && feed.stream.pane.id === pane?.id && feed.stream.pane.server === pane.server) return
    feed?.close()
    viewer.feed = null
    if (session.outage && !pane && viewer.hasStreamed) return
    if (!pane || session.outage) return void this.sendStill(session, viewer).catch(log.warn)

    viewer.still = null
    const logged = this.logged.get(id) ?? new LoggedState()
    this.logged.set(id, logged)
    viewer.feed = connections.of(session.server).follow(
      pane,
      {
        snapshot(snapshot) {
          viewer.hasStreamed = true
          client.events.terminal.onSnapshot({ id, snapshot })
        },
        output: (bytes) => client.events.terminal.onOutput({ id, bytes }),
        scrollbackLines: () => scrollbackLines(id),
      },
      {
        readLog: () => logged.read(session),
        forgetClearedRows: () => sessions.forgetClearedRows(session, pane),
      },
    )
  }

  private async sendStill(session: Session, viewer: Viewer): Promise<void> {
    const { size, launchedAt } = session.record
    const still = `${launchedAt} ${size.cols}x${size.rows} ${Boolean(session.outage)} ${session.pane?.lastOutputAt}`
    if (viewer.still === still) return
    viewer.still = still
    const { data } = await this.sources.sessions.lastScreen(session)
    if (viewer.still !== still) return
    viewer.client.events.terminal.onSnapshot({
      id: session.id,
      snapshot: { ...size, data: data + HIDE_CURSOR },
    })
  }
}
