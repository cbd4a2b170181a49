import { EventEmitter } from 'node:events'
import { statSync } from 'node:fs'
import { type HostId, LOCAL_HOST, type Outage, type SessionId, type SessionState } from '../../shared/session'
import type { SessionChanges, SessionView } from '../../shared/session-view'
import type { Installation } from '../installation'
import { hostsOf, type SessionRecord } from '../model/session'
import { coalesce } from '../scheduling/queues'
import { Timers } from '../scheduling/timers'
import { locksDir } from '../storage/data-dir'
import { isHostAway } from '../tmux/errors'
import { listPanes, listPaneStamps } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'
import { type DescribedSession, describeSessions, describeUnreachable, viewOf } from './describe'
import { askEach, isListed, joinRecords } from './load'
import { readRecords } from './record'
import { restartKilledWriters } from './restart-writer'
import { tidySessions } from './tidy'

/** tmux dates output in whole seconds, and a shell writes its records just after it prints. */
const SETTLED_MS = 2000
/** A program can start to wait without printing. The longer it has been silent, the less often it is checked. */
const RECHECK = { shareOfSilence: 0.1, longestMs: 5000 }

/** Nothing moves a session out of these states without printing, or changing its pane or its record. */
const STEADY: SessionState[] = ['idle', 'asleep', 'exited']

export interface Reading {
  state: SessionState
  at: number
  /** How long it had been silent then. */
  silentMs: number
}

/** Whether a session must be read again, although its pane and its record look the same. */
export function isDue({ state, at, silentMs }: Reading, now: number): boolean {
  if (silentMs < SETTLED_MS || now < at) return true
  if (STEADY.includes(state)) return false
  return now - at >= Math.min(silentMs * RECHECK.shareOfSilence, RECHECK.longestMs)
}

interface Seen {
  session: DescribedSession
  stamp: string
  reading: Reading
}

/** Describes one host's sessions again and again. Most just sit there, so only those that changed are read. */
export class HostPoll {
  private seen = new Map<SessionId, Seen>()
  /** The records of every host, from the last poll. */
  records: SessionRecord[] = []
  /** The servers that had a terminal at the last poll, other than the current one. */
  otherServers: TmuxServer[] = []

  constructor(
    private readonly installation: Installation,
    private readonly host: HostId,
  ) {}

  /** Makes the next poll read a session afresh, for a change that its pane's stamp does not show. */
  invalidate(id: SessionId): void {
    const seen = this.seen.get(id)
    if (seen) seen.stamp = ''
  }

  /** A session that has not changed is the same object as last time. */
  async describe(): Promise<DescribedSession[]> {
    const servers = await this.installation.servers(this.host)
    const at = Date.now()
    // Records before panes, for the reason that `listSessions` gives.
    this.records = await readRecords(this.installation)
    const records = this.records.filter(({ host }) => host === this.host)
    const listings = await askEach(await servers.inUse(records), async (server) => [
      // The first poll needs every pane, and comes while a question to most servers still costs a process.
      { server, ...(await listPaneStamps(server, { withPanes: this.seen.size === 0 })) },
    ])
    this.otherServers = listings.flatMap(({ server, stamps }) =>
      stamps.size > 0 && !servers.isCurrent(server) ? server : [],
    )
    const stampOf = ({ id, server }: SessionRecord): string =>
      `${listings.find((listing) => listing.server.name === server)?.stamps.get(id)} ${servers.named(server).clients.mismatch?.problem}`
    const changed = records.filter((record) => {
      const seen = this.seen.get(record.id)
      if (seen?.session.record !== record || seen.stamp !== stampOf(record)) return true
      return isDue(seen.reading, at)
    })

    const panes = await Promise.all(
      listings.map(async ({ server, stamps, panes: all }) => {
        if (all) return all
        const withPanes = changed.flatMap(({ id }) => (stamps.has(id) ? id : []))
        return listPanes(
          server,
          withPanes.length > 0 && withPanes.length === stamps.size ? undefined : withPanes,
        )
      }),
    )
    const joined = await joinRecords(servers, changed, panes.flat())
    void restartKilledWriters(this.installation, joined)
    for (const session of await describeSessions(
      joined.filter((each, index) => isListed(each, changed[index]!)),
    )) {
      const { id, pane, record, summary } = session
      const silentMs = at - (pane?.lastOutputAt ?? record.launchedAt)
      this.seen.set(id, { session, stamp: stampOf(record), reading: { state: summary.state, at, silentMs } })
    }
    const listed = records.flatMap(({ id }) => this.seen.get(id) ?? [])
    if (this.seen.size > listed.length) this.seen = new Map(listed.map((seen) => [seen.session.id, seen]))
    return listed.map(({ session }) => session)
  }
}

/** tmux announces neither an exit nor a change of program, so it is asked. */
const POLL_MS = 1000
/** With no client to show a change to, only one in this many polls is made: fewer still while nothing runs. */
const UNWATCHED_POLLS = { running: 4, steady: 8 }
/** With a client, one in this many is made once nothing runs, and nothing has happened for `CALM_MS`. */
const CALM_POLLS = 5
const CALM_MS = 5000
/** When to poll after a hint that something will change: once for a quick change, and again for a slower one. */
const SOON_MS = [80, 400]

/** What the service knows of its connections to tmux. */
export interface Links {
  connectedHosts(): HostId[]
  /** Why there is no connection to a host. */
  outageOf(host: HostId): Outage
  on(event: 'changed', listener: (host: HostId, change: LinkChange) => void): unknown
}

/** What can happen to a connection. `sessionsChanged` is tmux's notice that it has made or ended a session. */
export type LinkChange = 'connected' | 'lost' | 'failed' | 'sessionsChanged'

/** What is done for a host, each at most once at a time. */
interface HostWork {
  poll: HostPoll
  read: () => Promise<void>
  tidy: () => Promise<void>
}

const fingerprint = (view: SessionView): string => JSON.stringify({ ...view, runtimeMs: 0 })

/** What the rest of the app gets of the monitor. Only `Sessions` tells it when to poll again. */
export type SessionMonitor = Omit<Monitor, 'refresh' | 'refreshSoon' | 'invalidate'>

/** The sessions of every host, from the last poll. It says what changed. Until `start`, it holds and does nothing. */
export class Monitor extends EventEmitter<{ changed: [SessionChanges]; refreshed: [HostId] }> {
  private readonly known = new Map<SessionId, { session: DescribedSession; fingerprint: string }>()
  private readonly hosts = new Map<HostId, HostWork>()
  private readonly hinted = new Set<string>()
  private readonly timers: Timers
  private links: Links | null = null
  /** When a session last changed, or something hinted that one will. */
  private stirredAt = performance.now()
  private lastLockAt: number | undefined

  constructor(private readonly installation: Installation) {
    super()
    this.setMaxListeners(0)
    this.timers = new Timers(installation.log.warn)
  }

  get isRunning(): boolean {
    return this.links !== null
  }

  /** Whether every session is at its prompt, asleep or over. */
  get isSteady(): boolean {
    return this.all().every(({ summary }) => STEADY.includes(summary.state))
  }

  start(links: Links, hasClients = (): boolean => true): void {
    this.links = links
    let polls = 0
    this.timers.every(POLL_MS, () => {
      if (++polls < this.ticksPerPoll(hasClients())) return
      polls = 0
      for (const host of links.connectedHosts()) this.refreshInBackground(host)
    })
    links.on('changed', (host, change) => {
      if (change === 'sessionsChanged') return this.refreshSoon(host)
      // The service asks for the first poll itself, and would have to wait for this one too.
      if (change === 'connected' && host === LOCAL_HOST && this.known.size === 0) return
      this.refreshInBackground(host)
      // Terminals may have been closed while the host was away.
      if (change === 'connected' && host !== LOCAL_HOST) this.tidy(host)
    })
  }

  async dispose(): Promise<void> {
    await this.timers.dispose()
    this.links = null
  }

  get(id: SessionId): DescribedSession | undefined {
    return this.known.get(id)?.session
  }

  require(id: SessionId): DescribedSession {
    const session = this.get(id)
    if (!session) throw new Error(`No session has the id ${id}`)
    return session
  }

  /** The sessions with these ids. An id that it does not know is left out. */
  some(ids: SessionId[]): DescribedSession[] {
    return ids.flatMap((id) => this.get(id) ?? [])
  }

  all(): DescribedSession[] {
    return [...this.known.values()].map(({ session }) => session)
  }

  /** Every record, also those of hosts that have not been asked yet. */
  records(): SessionRecord[] {
    return this.workFor(LOCAL_HOST).poll.records
  }

  /** This machine's tmux servers that have terminals, other than the current one. */
  otherServers(): TmuxServer[] {
    return this.workFor(LOCAL_HOST).poll.otherServers
  }

  /** A host's sessions from a poll that begins after this call, for a decision that cannot use the last one. */
  async current(host: HostId): Promise<DescribedSession[]> {
    await this.refresh(host)
    return this.all().filter(({ record }) => record.host === host)
  }

  /** Resolves once a poll that began after this call has been announced. */
  async refresh(host: HostId): Promise<void> {
    if (this.links) await this.workFor(host).read()
  }

  invalidate({ id, record }: DescribedSession): void {
    this.workFor(record.host).poll.invalidate(id)
  }

  /** For a change that is about to happen, such as a command that has just been entered. */
  refreshSoon(host: HostId): void {
    if (!this.links) return
    this.stirredAt = performance.now()
    for (const ms of SOON_MS) {
      const hint = `${host} ${ms}`
      if (this.hinted.has(hint)) continue
      this.hinted.add(hint)
      this.timers.after(ms, () => {
        this.hinted.delete(hint)
        return this.refresh(host)
      })
    }
  }

  /** Collects dead panes and applies the limits, in the background. */
  tidy(host: HostId): void {
    if (this.links) this.timers.run(this.workFor(host).tidy)
  }

  private ticksPerPoll(isWatched: boolean): number {
    if (!isWatched) return UNWATCHED_POLLS[this.isSteady ? 'steady' : 'running']
    // Another process takes a lock for whatever it does to a session or a task.
    const lockAt = statSync(locksDir(this.installation.dataDir), { throwIfNoEntry: false })?.mtimeMs
    if (lockAt !== this.lastLockAt) this.stirredAt = performance.now()
    this.lastLockAt = lockAt
    return performance.now() - this.stirredAt > CALM_MS && this.isSteady ? CALM_POLLS : 1
  }

  private refreshInBackground(host: HostId): void {
    this.timers.run(() => this.refresh(host))
  }

  private workFor(host: HostId): HostWork {
    const work = this.hosts.get(host) ?? {
      poll: new HostPoll(this.installation, host),
      read: coalesce(() => this.read(host)),
      tidy: coalesce(() => tidySessions(this.installation, host)),
    }
    this.hosts.set(host, work)
    return work
  }

  private async describe(host: HostId, links: Links): Promise<DescribedSession[]> {
    const unreachable = (): Promise<DescribedSession[]> =>
      describeUnreachable(this.installation, host, links.outageOf(host), (id) => this.get(id))
    if (host !== LOCAL_HOST && !links.connectedHosts().includes(host)) return unreachable()
    try {
      return await this.workFor(host).poll.describe()
    } catch (error) {
      if (host === LOCAL_HOST || !isHostAway(error)) throw error
      return unreachable()
    }
  }

  private async read(host: HostId): Promise<void> {
    if (!this.links) return
    const sessions = await this.describe(host, this.links)
    this.take(host, sessions)
    if (sessions.some(({ pane }) => pane?.dead)) this.tidy(host)
    if (host !== LOCAL_HOST) return
    // A host that is not connected is not polled, but its sessions must be listed all the same.
    const unseen = this.records().filter((record) => record.host !== host && !this.known.has(record.id))
    for (const other of hostsOf(unseen)) this.refreshInBackground(other)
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
    if (updated.length > 0 || removed.length > 0) {
      this.stirredAt = performance.now()
      this.emit('changed', { updated, removed })
    }
    this.emit('refreshed', host)
  }
}
