import { EventEmitter } from 'node:events'
import type { Installation } from '../../core/installation'
import type { SessionRecord } from '../../core/sessions/record'
import type { DescribedSession } from '../../core/sessions/summary'
import { tidySessions } from '../../core/sessions/tidy'
import { describeUnreachable } from '../../core/sessions/unreachable'
import { isHostAway } from '../../core/tmux/errors'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import type { SessionChanges, SessionView } from '../../shared/session-view'
import { logProblem } from '../app/log'
import type { Connections } from '../pty-manager/connections'
import { coalesce } from './coalesce'
import { viewOf } from './session-view'
import { SessionWatch } from './session-watch'

/** tmux announces neither an exit nor a change of program, so it is asked. */
const POLL_MS = 1000
/** After a hint that something will change: once for what is quick, and again for what is not. */
const SOON_MS = [80, 400]

/** What is done for a host, each at most once at a time. */
interface HostWork {
  watch: SessionWatch
  read: () => Promise<void>
  tidy: () => Promise<void>
}

const fingerprint = (view: SessionView): string => JSON.stringify({ ...view, runtimeMs: 0 })

/** Main's current picture of every session. It tells the renderer what changed. */
export class SessionMonitor extends EventEmitter<{ changed: [SessionChanges]; refreshed: [HostId] }> {
  private readonly known = new Map<SessionId, { session: DescribedSession; fingerprint: string }>()
  private readonly hosts = new Map<HostId, HostWork>()
  private readonly hinted = new Set<string>()

  constructor(
    private readonly installation: Installation,
    private readonly connections: Connections,
  ) {
    super()
    connections.on('added', (host, connection) => {
      connection.on('sessionsChanged', () => this.refreshSoon(host))
      for (const event of ['connected', 'lost', 'failed'] as const)
        connection.on(event, () => void this.refresh(host).catch(logProblem))
    })
    setInterval(() => {
      for (const host of connections.connectedHosts()) this.refresh(host).catch(logProblem)
    }, POLL_MS).unref()
  }

  get(id: SessionId): DescribedSession | undefined {
    return this.known.get(id)?.session
  }

  require(id: SessionId): DescribedSession {
    const session = this.get(id)
    if (!session) throw new Error(`No session has the id ${id}`)
    return session
  }

  all(): DescribedSession[] {
    return [...this.known.values()].map(({ session }) => session)
  }

  /** Also those of hosts that have not been asked yet. */
  records(): SessionRecord[] {
    return this.workFor(LOCAL_HOST).watch.records
  }

  /** Resolves once the picture is at least as new as this call. */
  refresh(host: HostId): Promise<void> {
    return this.workFor(host).read()
  }

  /** Collects dead panes and applies the limits, in the background. */
  tidy(host: HostId): void {
    this.workFor(host).tidy().catch(logProblem)
  }

  refreshSoon(host: HostId): void {
    for (const ms of SOON_MS) {
      const hint = `${host} ${ms}`
      if (this.hinted.has(hint)) continue
      this.hinted.add(hint)
      setTimeout(() => {
        this.hinted.delete(hint)
        this.refresh(host).catch(logProblem)
      }, ms).unref()
    }
  }

  private workFor(host: HostId): HostWork {
    const work = this.hosts.get(host) ?? {
      watch: new SessionWatch(this.installation, host),
      read: coalesce(() => this.read(host)),
      tidy: coalesce(() => tidySessions(this.installation, host)),
    }
    this.hosts.set(host, work)
    return work
  }

  private async describe(host: HostId): Promise<DescribedSession[]> {
    const connection = this.connections.get(host)
    const unreachable = (): Promise<DescribedSession[]> =>
      describeUnreachable(this.installation, host, connection.outage, (id) => this.get(id))
    if (host !== LOCAL_HOST && !connection.isConnected) return unreachable()
    try {
      return await this.workFor(host).watch.describe()
    } catch (error) {
      if (host === LOCAL_HOST || !isHostAway(error)) throw error
      return unreachable()
    }
  }

  private async read(host: HostId): Promise<void> {
    const sessions = await this.describe(host)
    const servers = host === LOCAL_HOST ? await this.installation.servers(host) : null
    const earlier = this.workFor(host).watch.serversWithPanes.filter((server) => !servers?.isCurrent(server))
    const hasLeftServer = servers && this.connections.followEarlier(earlier)
    this.take(host, sessions)
    if (hasLeftServer || sessions.some(({ pane }) => pane?.dead)) this.tidy(host)
  }

  private take(host: HostId, sessions: DescribedSession[]): void {
    const present = new Set(sessions.map(({ id }) => id))
    const removed = this.all().flatMap(({ id, record }) =>
      record.host === host && !present.has(id) ? id : [],
    )
    for (const id of removed) this.known.delete(id)

    const updated: SessionView[] = []
    for (const session of sessions) {
      if (this.get(session.id) === session) continue
      const view = viewOf(session)
      const entry = { session, fingerprint: fingerprint(view) }
      if (this.known.get(session.id)?.fingerprint !== entry.fingerprint) updated.push(view)
      this.known.set(session.id, entry)
    }
    if (updated.length > 0 || removed.length > 0) this.emit('changed', { updated, removed })
    this.emit('refreshed', host)
  }
}
