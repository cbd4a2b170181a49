import { EventEmitter } from 'node:events'
import type { Host } from '../../core/hosts/host'
import { readHostMemory } from '../../core/memory/host-memory'
import { nextTurn } from '../../core/scheduling/slices'
import type { Timers } from '../../core/scheduling/timers'
import type { Sessions } from '../../core/sessions/sessions'
import type { HostMemory, MemoryReport } from '../../shared/memory'
import { isRecent } from '../../shared/recency'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Situation } from './memory-pressure'
import type { SettingsStore } from '../settings/settings-store'
import type { SessionFacts } from './policy'
import { addSample, fastGrowth, type SizeSample } from './growth'

const SAMPLE_MS = { normal: 2000, warning: 1000, critical: 500 }
/** Sessions are measured this often unasked, to notice growth; and more often when there is a budget to hold. */
const MEASURE_MS = { growth: 60_000, budget: 10_000 }

interface Parts {
  sessions: Sessions
  settings: Pick<SettingsStore, 'value'>
  host: Host
  timers: Timers
}

/** Samples this machine's memory, and remembers how large each session has been. */
export class MemoryMonitor extends EventEmitter<{ sample: [HostMemory | null] }> {
  latest: HostMemory | null = null
  private criticalSamples = 0
  private sizes = new Map<SessionId, SizeSample[]>()
  private measuredAt = Date.now()

  constructor(private readonly parts: Parts) {
    super()
    parts.timers.run(() => this.keepSampling())
  }

  /** Whether the OS reports pressure, or the sessions were over their budget when last measured. */
  get isShort(): boolean {
    const { host, budgetBytes } = this.situation()
    const total = [...this.sizes.keys()].reduce((sum, id) => sum + (this.lastSizeOf(id) ?? 0), 0)
    return (host !== null && host.pressure !== 'normal') || (budgetBytes !== null && total > budgetBytes)
  }

  situation(): Situation {
    const budget = this.parts.settings.value.memoryBudgetMiB
    return {
      host: this.latest,
      criticalSamples: this.criticalSamples,
      budgetBytes: budget && budget * 2 ** 20,
    }
  }

  lastSizeOf(id: SessionId): number | null {
    return this.sizes.get(id)?.at(-1)?.bytes ?? null
  }

  fastGrowthOf(id: SessionId): number | null {
    return fastGrowth(this.sizes.get(id) ?? [])
  }

  async measure(host: HostId): Promise<MemoryReport> {
    if (host !== LOCAL_HOST) return this.parts.sessions.measureMemory(host)
    const at = (this.measuredAt = Date.now())
    const report = await this.parts.sessions.measureMemory(host)
    this.remember(
      at,
      new Map(report.ok ? report.sessions.map(({ id, memoryBytes }) => [id, memoryBytes]) : []),
    )
    // Sending it to the page is a long step of its own.
    await nextTurn()
    return report
  }

  /** The size of each local session; none if they could not be measured. */
  async measureSessions(): Promise<Map<SessionId, number>> {
    const at = (this.measuredAt = Date.now())
    const sessions = this.parts.sessions.monitor.all().filter(({ record }) => record.host === LOCAL_HOST)
    const sizes = (await this.parts.sessions.sizes(sessions)) ?? new Map<SessionId, number>()
    this.remember(at, sizes)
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

  private remember(at: number, sizes: Map<SessionId, number>): void {
    this.sizes = new Map(
      [...sizes].map(([id, bytes]) => [id, addSample(this.sizes.get(id) ?? [], { at, bytes })]),
    )
  }

  private async read(): Promise<void> {
    this.latest = await readHostMemory(this.parts.host).catch(() => null)
    if (this.latest?.pressure !== 'critical') this.criticalSamples = 0
  }

  private async keepSampling(): Promise<void> {
    await this.read()
    if (this.latest?.pressure === 'critical') this.criticalSamples++
    this.emit('sample', this.latest)
    this.parts.timers.after(SAMPLE_MS[this.latest?.pressure ?? 'normal'], () => this.keepSampling())
    const interval = MEASURE_MS[this.parts.settings.value.memoryBudgetMiB === null ? 'growth' : 'budget']
    if (!isRecent(this.measuredAt, interval)) await this.measureSessions()
  }
}
