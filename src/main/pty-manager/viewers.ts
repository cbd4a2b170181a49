import type { Installation } from '../../core/installation'
import { resizeCommand } from '../../core/sessions/launch'
import { updateRecord } from '../../core/sessions/record'
import { lastScreen } from '../../core/sessions/saved-screen'
import type { Session } from '../../core/sessions/session'
import type { Events } from '../../shared/bridge'
import type { SessionId, TerminalSize } from '../../shared/session'
import type { Settings } from '../../shared/settings'
import { logProblem } from '../app/log'
import type { SessionMonitor } from '../sessions/session-monitor'
import type { Connection } from './connection'
import type { Connections } from './connections'
import type { PaneStream } from './pane-stream'

const HIDE_CURSOR = '\x1b[?25l'

/** Main's side of an xterm that the renderer holds. */
interface Viewer {
  /** False once parking has detached it. */
  follows: boolean
  stream: { source: PaneStream; connection: Connection; paneKey: string } | null
  /** Names the still picture that it was last sent, of a session with no pane to stream. */
  still: string | null
  /** It has been streamed to, so it shows more than any picture kept for an outage. */
  hasStreamed?: boolean
}

function closeStream(viewer: Viewer): void {
  viewer.stream?.connection.closeStream(viewer.stream.source)
  viewer.stream = null
}

export interface ViewerSources {
  installation: Installation
  connections: Connections
  monitor: SessionMonitor
  events: Events['terminal']
  settingsOf(id: SessionId): Settings
}

/** Keeps each xterm showing its session: a stream while there is a pane, and a still picture otherwise. */
export class Viewers {
  private readonly viewers = new Map<SessionId, Viewer>()

  constructor(private readonly sources: ViewerSources) {
    sources.monitor.on('refreshed', () => this.syncAll())
    sources.connections.on('added', (_host, connection) =>
      connection.on('lost', () => {
        for (const viewer of this.viewers.values())
          if (viewer.stream?.connection === connection) viewer.stream = null
      }),
    )
  }

  view(id: SessionId, hasContents: boolean): void {
    if (!hasContents) this.forget(id)
    const viewer = this.viewers.get(id) ?? { follows: true, stream: null, still: null }
    viewer.follows = true
    this.viewers.set(id, viewer)
    this.sync(id, viewer)
  }

  /** `null` if the renderer holds no xterm for it. */
  stateOf(id: SessionId): 'attached' | 'detached' | null {
    const viewer = this.viewers.get(id)
    return viewer ? (viewer.follows ? 'attached' : 'detached') : null
  }

  acknowledge(id: SessionId, length: number): void {
    this.viewers.get(id)?.stream?.source.acknowledge(length)
  }

  hurry(id: SessionId): void {
    for (const [other, { stream }] of this.viewers) stream?.source[other === id ? 'hurry' : 'giveWay']()
  }

  detach(id: SessionId): void {
    const viewer = this.viewers.get(id)
    if (!viewer) return
    closeStream(viewer)
    viewer.follows = false
  }

  release(id: SessionId): void {
    this.forget(id)
    this.sources.events.onRelease(id)
  }

  forget(id: SessionId): void {
    this.detach(id)
    this.viewers.delete(id)
  }

  /** The page has gone, and its xterms with it. */
  forgetAll(): void {
    for (const id of this.viewers.keys()) this.forget(id)
  }

  async resize(id: SessionId, size: TerminalSize): Promise<void> {
    const { monitor, installation } = this.sources
    const { pane, server, record } = monitor.require(id)
    const stream = this.viewers.get(id)?.stream
    if (pane && stream) stream.source.redraw([resizeCommand(pane.window, size)])
    else if (pane) await server.run([resizeCommand(pane.window, size)])
    await updateRecord(installation, id, { size })
    await monitor.refresh(record.host)
  }

  private syncAll(): void {
    for (const [id, viewer] of this.viewers) this.sync(id, viewer)
  }

  private sync(id: SessionId, viewer: Viewer): void {
    const session = this.sources.monitor.get(id)
    if (!session || !viewer.follows) return
    const pane = session.pane?.dead ? null : session.pane
    // Each server numbers its own panes.
    const paneKey = `${session.server.name} ${pane?.id}`
    if (viewer.stream?.paneKey === paneKey) return
    closeStream(viewer)
    if (session.outage && !pane && viewer.hasStreamed) return
    if (!pane || session.outage) return void this.sendStill(session, viewer).catch(logProblem)

    const { connections, events } = this.sources
    const connection = connections.of(session.server)
    const source = connection.openStream(pane, {
      snapshot(snapshot) {
        viewer.hasStreamed = true
        events.onSnapshot({ id, snapshot })
      },
      output: (bytes) => events.onOutput({ id, bytes }),
      scrollbackLines: () => this.sources.settingsOf(id).scrollbackLines,
    })
    viewer.still = null
    viewer.stream = source && { source, connection, paneKey }
  }

  private async sendStill(session: Session, viewer: Viewer): Promise<void> {
    const { size, launchedAt } = session.record
    const still = `${launchedAt} ${size.cols}x${size.rows} ${Boolean(session.outage)} ${session.pane?.lastOutputAt}`
    if (viewer.still === still) return
    viewer.still = still
    const { data } = await lastScreen(this.sources.installation, session)
    if (viewer.still !== still) return
    this.sources.events.onSnapshot({ id: session.id, snapshot: { ...size, data: data + HIDE_CURSOR } })
  }
}
