import type { SessionRecord } from '../../core/model/session'
import { mapInSlices } from '../../core/scheduling/slices'
import type { DescribedSession } from '../../core/sessions/describe'
import { NOT_CHECKED, type Sessions } from '../../core/sessions/sessions'
import { LOCAL_HOST, type SessionId, TMUX_CLOCK_MS } from '../../shared/session'
import type { Settings } from '../../shared/settings'
import type { Clients } from '../clients/clients'
import type { Viewer, Viewers } from '../pty-manager/viewers'
import { QuietPrograms } from './page-out'
import type { ParkedViewer, ServerFacts, SessionFacts } from './policy'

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

interface Sources {
  sessions: Sessions
  clients: Clients
  viewers: Viewers
  lastTypedAt: (id: SessionId) => number | null
  /** The global settings, with the overrides of the workspace that shows this session. */
  settingsOf: (id: SessionId) => Settings
  serverOf: (record: SessionRecord, shift: (moment: number) => number) => ServerFacts | undefined
}

export const isParked = ({ client, id }: Viewer): boolean => client.parkedSince(id) !== null

/** Collects what the policies may know about each session. */
export class Facts {
  readonly clock = new AwakeClock(Date.now())
  readonly quiet = new QuietPrograms((ids) => this.sources.sessions.pageable(ids))

  constructor(private readonly sources: Sources) {}

  /** What is known without asking the host. Until `withLiveWork` has looked, every session counts as working. */
  reader(): (session: DescribedSession) => SessionFacts {
    const { sessions, clients, lastTypedAt, settingsOf } = this.sources
    const parked = this.parkedViewers()
    const isAttended = clients.withScreen().length > 0
    const shift = (moment: number | null): number | null => moment && this.clock.shift(moment)
    return ({ id, record, pane, summary, agent }) => ({
      id,
      name: summary.name,
      state: summary.state,
      remote: record.host !== LOCAL_HOST,
      isPaused: summary.paused,
      settings: settingsOf(id),
      isAttended,
      offScreenSince: shift(clients.offScreenSince(id)),
      previewSince: shift(this.previewSince(id)),
      selected: clients.some(({ shows }) => shows.selected.includes(id)),
      focused: clients.some(({ shows }) => shows.focused === id),
      parked: parked.get(id) ?? null,
      lastTypedAt: shift(Math.max(lastTypedAt(id) ?? 0, sessions.lastSentAt(id) ?? 0) || null),
      lastOutputAt: this.clock.shift(
        Math.max(record.launchedAt, record.resumedAt ?? 0, (pane?.lastOutputAt ?? 0) + TMUX_CLOCK_MS),
      ),
      agentChangedAt: shift(agent?.changedAt ? Math.max(agent.changedAt, record.resumedAt ?? 0) : null),
      liveWork: NOT_CHECKED,
      paging: this.quiet.of(id, (moment) => this.clock.shift(moment)),
      server: this.sources.serverOf(record, (moment) => this.clock.shift(moment)),
      memoryBytes: null,
    })
  }

  /** Of every session. Looking for live work reads every process, so it is done only for those that `matters` picks. */
  async gather(matters: (facts: SessionFacts) => boolean): Promise<SessionFacts[]> {
    const { sessions } = this.sources
    this.clock.tick(Date.now())
    const all = sessions.monitor.all()
    await this.quiet.sampleIfDue(
      all.map(({ id }) => id),
      (id) => this.sources.settingsOf(id).pageOutIdleMinutes,
      Date.now(),
    )
    const facts = await mapInSlices(all, this.reader())
    const found = await sessions.liveWork(all.filter((_, at) => matters(facts[at]!)))
    return facts.map((each) =>
      found.has(each.id) ? { ...each, liveWork: found.get(each.id) ?? null } : each,
    )
  }

  /** Of one session, with its live work. The rest is read last, since the user may come back or type meanwhile. */
  async fresh(session: DescribedSession): Promise<SessionFacts> {
    const liveWork = (await this.sources.sessions.liveWork([session])).get(session.id) ?? null
    return { ...this.reader()(session), liveWork }
  }

  private previewSince(id: SessionId): number | null {
    const showing = this.sources.clients.all().filter(({ shows }) => shows.onScreen.includes(id))
    const times = showing.flatMap((client) => client.parkedSince(id) ?? [])
    return times.length > 0 && times.length === showing.length ? Math.max(...times) : null
  }

  /** A session that several clients have parked counts once, from when the last of them did. */
  private parkedViewers(): Map<SessionId, ParkedViewer> {
    const { sessions, viewers } = this.sources
    const ids = new Set(viewers.all().flatMap((viewer) => (isParked(viewer) ? viewer.id : [])))
    const parked = sessions.monitor.some([...ids]).map(({ id, record }) => {
      const held = viewers.of(id).filter(isParked)
      return {
        id,
        isStreaming: held.some(({ follows }) => follows),
        parkedAt: this.clock.shift(Math.max(...held.map(({ client }) => client.parkedSince(id) ?? 0))),
        remote: record.host !== LOCAL_HOST,
      }
    })
    // The oldest go first, and local ones before remote ones, which are slower to get back.
    parked.sort((a, b) => Number(b.remote) - Number(a.remote) || b.parkedAt - a.parkedAt)
    let streaming = 0
    return new Map(
      parked.map(({ id, isStreaming, parkedAt }, rank) => [
        id,
        { isStreaming, parkedAt, rank, rankAmongStreaming: isStreaming ? streaming++ : streaming },
      ]),
    )
  }
}
