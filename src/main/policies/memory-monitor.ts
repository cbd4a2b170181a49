import { EventEmitter } from 'node:events'
import type { Host } from '../../core/hosts/host'
import { readHostMemory } from '../../core/memory/host-memory'
import { QuickSizes } from '../../core/memory/quick-sizes'
import { pauseOf } from '../../core/model/session'
import { coalesce } from '../../core/scheduling/queues'
import { nextTurn } from '../../core/scheduling/slices'
import type { Timers } from '../../core/scheduling/timers'
import type { DescribedSession } from '../../core/sessions/describe'
import type { Sessions } from '../../core/sessions/sessions'
import { bytesInRam, type HostMemory, type MemoryReport, type SizeSample } from '../../shared/memory'
import { isRecent } from '../../shared/recency'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import type { SettingsStore } from '../settings/settings-store'
import { addSample, fastGrowth, thinOut } from './growth'
import type { Situation } from './memory-pressure'
import { bytesMissing, EARLIEST_PAUSE, FASTEST_GROWTH, isBelow, type Room } from './pausing'
import type { SessionFacts } from './policy'

/** How often clients and the timer policies hear of the machine's memory. A Mac is read no more often than this. */
const SAMPLE_MS = { normal: 2000, warning: 1000, critical: 500 }
const FASTEST_READ_MS = 100
/** After the figure has moved, it is read again this soon, however much room is left. */
const FOLLOW_UP_MS = 250

/**
 * The sessions are measured when the machine's figure has moved by `afterChange` of its total, and otherwise
 * every `everyMs`. `short` applies with less than `SHORT_BELOW` of memory available, and else `steady` while no
 * session runs a command.
 */
const MEASURING = {
  steady: { afterChange: 0.03, everyMs: 60_000 },
  calm: { afterChange: 0.03, everyMs: 30_000 },
  short: { afterChange: 0.005, everyMs: 5000 },
}
const SHORT_BELOW = 0.3
/** Measuring on a Mac runs `top`. */
const MAC_MEASURE_GAP_MS = 2000
/** The exact sizes cost far more, and are read unasked only to hold a budget. */
const BUDGET_MS = 10_000
const NEW_SESSIONS_MS = 400
const CHART_STEP_MS = 10_000

/** Twice in the time that the fastest growth needs to bring the room down to where a pause could be due. */
export function msUntilNextRead({ totalBytes, availableBytes, pressure }: HostMemory): number {
  const seconds = (availableBytes / totalBytes - EARLIEST_PAUSE) / FASTEST_GROWTH
  return Math.min(SAMPLE_MS[pressure], Math.max(FASTEST_READ_MS, (seconds * 1000) / 2))
}

interface Parts {
  sessions: Sessions
  settings: Pick<SettingsStore, 'value'>
  host: Host
  timers: Timers
}

/** Follows this machine's memory, and how large each session has been. `measured` follows new sizes of sessions. */
export class MemoryMonitor extends EventEmitter<{ sample: [HostMemory | null]; measured: [] }> {
  latest: HostMemory | null = null
  isMac = false
  private used: SizeSample[] = []
  private announced: { at: number; pressure?: HostMemory['pressure'] } = { at: 0 }
  private criticalSamples = 0

  private readonly startedAt = Date.now()
  private readonly quickSizes = new QuickSizes(process.pid)
  private readonly histories = new Map<SessionId, SizeSample[]>()
  private measured: { at: number; host: HostMemory | null } | null = null
  private lookedAt = 0
  private exact = { at: 0, sizes: new Map<SessionId, number>() }

  constructor(private readonly parts: Parts) {
    super()
    parts.sessions.monitor.on('changed', ({ removed }) => removed.forEach((id) => this.histories.delete(id)))
    parts.timers.run(() => this.keepReading())
  }

  /** Whether the OS reports pressure, a paused session waits for room, or the sessions were over their budget when last measured. */
  get isShort(): boolean {
    const { host, budgetBytes, awaitedBytes } = this.situation()
    if (awaitedBytes > 0 || (host !== null && host.pressure !== 'normal')) return true
    return budgetBytes !== null && [...this.exact.sizes.values()].reduce((a, b) => a + b, 0) > budgetBytes
  }

  situation(): Situation {
    const budget = this.parts.settings.value.memoryBudgetMiB
    const room = this.room()
    const missing = this.localSessions().map((session) => (room ? bytesMissing(pauseOf(session), room) : 0))
    return {
      host: this.latest,
      awaitedBytes: Math.max(0, ...missing),
      criticalSamples: this.criticalSamples,
      budgetBytes: budget && budget * 2 ** 20,
    }
  }

  /** `null` when the machine's memory could not be read, which is never pressure. */
  room(): Omit<Room, 'isRelieving'> | null {
    return this.latest && { host: this.latest, used: this.used, isMac: this.isMac }
  }

  localSessions(): DescribedSession[] {
    return this.parts.sessions.monitor.all().filter(({ record }) => record.host === LOCAL_HOST)
  }

  historyOf(id: SessionId): SizeSample[] {
    return this.histories.get(id) ?? []
  }

  lastSizeOf(id: SessionId): number | null {
    return this.historyOf(id).at(-1)?.bytes ?? null
  }

  fastGrowthOf(id: SessionId): number | null {
    return fastGrowth(this.historyOf(id), Date.now())
  }

  /** Each session's last ten minutes, with as many points as a small chart can show. */
  charts(): Record<SessionId, SizeSample[]> {
    return Object.fromEntries([...this.histories].map(([id, all]) => [id, thinOut(all, CHART_STEP_MS)]))
  }

  async measure(host: HostId): Promise<MemoryReport> {
    const report = await this.parts.sessions.measureMemory(host)
    const sizes = new Map(report.ok ? report.sessions.map((use) => [use.id, bytesInRam(use)]) : [])
    if (host === LOCAL_HOST) {
      this.exact = { at: Date.now(), sizes }
      // Somebody is watching, so the charts get a new point too.
      if (!this.isMac) await this.measureGrowth()
    } else for (const [id, bytes] of sizes) this.remember(id, { at: Date.now(), bytes })
    // Sending it to the page is a long step of its own.
    await nextTurn()
    return report
  }

  /** The exact size of each local session; none if they could not be measured. */
  async measureSessions(): Promise<Map<SessionId, number>> {
    this.exact.at = Date.now()
    const sizes = (await this.parts.sessions.sizes(this.localSessions())) ?? new Map<SessionId, number>()
    this.exact = { at: Date.now(), sizes }
    return sizes
  }

  async withSizes(facts: SessionFacts[]): Promise<SessionFacts[]> {
    const sizes = await this.measureSessions()
    return facts.map((session) => ({ ...session, memoryBytes: sizes.get(session.id) ?? null }))
  }

  /** Ending a second session takes two new critical samples, as the first did. */
  async sampleAfterRelief(endedSession: boolean): Promise<void> {
    await this.read()
    if (endedSession) this.criticalSamples = 0
  }

  private remember(id: SessionId, sample: SizeSample): void {
    this.histories.set(id, addSample(this.historyOf(id), sample))
  }

  private readonly measureGrowth = coalesce(async () => {
    const sessions = this.localSessions()
    if (sessions.length === 0) return
    this.measured = { at: Date.now(), host: this.latest }
    const sizes = await this.parts.sessions.quickSizes(sessions, this.quickSizes)
    if (!sizes) return
    const at = Date.now()
    for (const { id, record } of sessions) {
      const isNew = !this.histories.has(id)
      if (isNew && !sizes.has(id)) continue
      // A session that was started since is known to have grown from nothing.
      if (isNew && record.launchedAt > this.startedAt)
        this.remember(id, { at: Math.min(record.launchedAt, at), bytes: 0 })
      this.remember(id, { at, bytes: sizes.get(id)?.bytes ?? 0 })
    }
    this.emit('measured')
  })

  private async read(): Promise<void> {
    const before = this.latest
    const host = (this.latest = await readHostMemory(this.parts.host).catch(() => null))
    if (host?.pressure !== 'critical') this.criticalSamples = 0
    if (!host) return
    // The figures may now be those of another cgroup.
    if (host.totalBytes !== before?.totalBytes) this.used = []
    this.used = addSample(this.used, { at: Date.now(), bytes: host.totalBytes - host.availableBytes })
  }

  private announce(): void {
    const pressure = this.latest?.pressure
    const gapMs = SAMPLE_MS[pressure ?? 'normal'] - FASTEST_READ_MS / 2
    if (pressure === this.announced.pressure && isRecent(this.announced.at, gapMs)) return
    this.announced = { at: Date.now(), pressure }
    if (pressure === 'critical') this.criticalSamples++
    this.emit('sample', this.latest)
  }

  /** Whether the machine's memory has moved since the sessions were measured, and whether they are due anyway. */
  private sinceMeasuring(): { hasMoved: boolean; isDue: boolean } {
    const { latest: host, measured, isMac } = this
    const isShort = host !== null && isBelow({ host, isMac }, SHORT_BELOW)
    const { isSteady } = this.parts.sessions.monitor
    const { afterChange, everyMs } = MEASURING[isShort ? 'short' : isSteady ? 'steady' : 'calm']
    if (!measured || !isRecent(measured.at, everyMs)) return { hasMoved: false, isDue: true }
    if (!host || !measured.host) return { hasMoved: false, isDue: false }
    const change = Math.abs(host.availableBytes - measured.host.availableBytes) / host.totalBytes
    const hasMoved = change >= afterChange || host.pressure !== measured.host.pressure
    return { hasMoved, isDue: hasMoved && !(isMac && isRecent(measured.at, MAC_MEASURE_GAP_MS)) }
  }

  /** A script may just have started the program that is taking the room, and the next poll can be seconds away. */
  private lookForNewSessions(): void {
    const room = this.room()
    if (!room || !isBelow(room, SHORT_BELOW) || isRecent(this.lookedAt, NEW_SESSIONS_MS)) return
    this.lookedAt = Date.now()
    this.parts.timers.run(() => this.parts.sessions.monitor.current(LOCAL_HOST))
  }

  private async keepReading(): Promise<void> {
    const { timers, settings, host } = this.parts
    const startedAt = performance.now()
    let gapMs = SAMPLE_MS.normal
    try {
      this.isMac = (await host.info()).platform === 'darwin'
      await this.read()
      const { hasMoved, isDue } = this.sinceMeasuring()
      if (this.latest) gapMs = this.isMac ? SAMPLE_MS[this.latest.pressure] : msUntilNextRead(this.latest)
      if (hasMoved && !this.isMac) gapMs = Math.min(gapMs, FOLLOW_UP_MS)
      if (hasMoved) this.lookForNewSessions()
      if (isDue) await this.measureGrowth()
      this.announce()
    } finally {
      // A measurement that took long is followed by a rest, so that keys and output still get through.
      const restMs = Math.max(FASTEST_READ_MS / 2, gapMs - (performance.now() - startedAt))
      timers.after(restMs, () => this.keepReading())
    }
    if (settings.value.memoryBudgetMiB !== null && !isRecent(this.exact.at, BUDGET_MS))
      await this.measureSessions()
  }
}
