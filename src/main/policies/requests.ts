import { mapInSlices } from '../../core/scheduling/slices'
import type { SessionMonitor } from '../../core/sessions/monitor'
import type { LedgerEntry, Outlook, PlannedStep, ReclaimAction } from '../../shared/reclamation'
import type { SessionId } from '../../shared/session'
import type { Facts } from './facts'
import type { MemoryMonitor } from './memory-monitor'
import { gainOf, withShortenedTimers, PRESSURE_TIMER_SCALE } from './memory-pressure'
import type { SessionFacts } from './policy'
import { isStillDue, type Reclaimer } from './reclaimer'
import { dueSteps, outlookOf, type Step } from './timers'

/** When the user asks for memory, timers that are turned off no longer hold anything back. Every guard and switch does. */
function asRequested(session: SessionFacts): SessionFacts {
  const timers = {
    offscreenTerminalMinutes: 0,
    agentHibernationIdleMinutes: 0,
    idleReapMinutes: 0,
    pageOutIdleMinutes: 0,
  }
  return { ...session, settings: { ...session.settings, ...timers, idleReapRunningPrograms: false } }
}

interface Parts {
  monitor: SessionMonitor
  facts: Facts
  memory: MemoryMonitor
  reclaimer: Reclaimer
}

/** What the user asks of the policies: what they will do, and to do it now. */
export class PolicyRequests {
  constructor(private readonly parts: Parts) {}

  async outlooks(ids?: SessionId[]): Promise<Outlook[]> {
    const { memory } = this.parts
    const isWanted = ({ id }: SessionFacts): boolean => !ids || ids.includes(id)
    const facts = (await this.parts.facts.gather(isWanted)).map((session) => ({
      ...session,
      memoryBytes: memory.lastSizeOf(session.id),
    }))
    const early = withShortenedTimers(facts, memory.situation())
    return mapInSlices(facts.filter(isWanted), (session) => ({
      id: session.id,
      decision: outlookOf(session, Date.now(), early.has(session) ? PRESSURE_TIMER_SCALE : 1),
      growthBytesPerMinute: memory.fastGrowthOf(session.id),
    }))
  }

  async planFreeing(): Promise<PlannedStep[]> {
    const steps = this.requestedSteps(
      await this.parts.memory.withSizes(await this.parts.facts.gather(() => true)),
      asRequested,
    )
    return steps.map((step) => ({
      id: step.session.id,
      name: step.session.name,
      action: step.action,
      gainBytes: gainOf(step),
    }))
  }

  /** Takes every safe step on these sessions now, whatever its timer says. */
  async freeNow(ids: SessionId[], adjust = asRequested): Promise<LedgerEntry[]> {
    const facts = (await this.parts.facts.gather(() => true)).filter(({ id }) => ids.includes(id))
    const steps = this.requestedSteps(facts, adjust).map((step) => ({
      ...step,
      reason: 'you asked for memory',
    }))
    return this.parts.reclaimer.take(steps, isStillDue(0, adjust))
  }

  /** The window is about to close, so nothing counts as on screen. Paging out would only hold up the quit. */
  freeBeforeQuitting(): Promise<LedgerEntry[]> {
    const ids = this.parts.monitor.all().map(({ id }) => id)
    return this.freeNow(ids, (facts) => asRequested({ ...facts, offScreenSince: 0, paging: undefined }))
  }

  /** Does what the user asked of one session, with no guard. */
  async force(id: SessionId, action: ReclaimAction): Promise<void> {
    const session = this.parts.facts.reader()(this.parts.monitor.require(id))
    const [entry] = await this.parts.reclaimer.take([{ session, action, reason: 'you asked' }])
    if (entry?.failure) throw new Error(entry.failure)
  }

  private requestedSteps(facts: SessionFacts[], adjust: (facts: SessionFacts) => SessionFacts): Step[] {
    const steps = dueSteps(facts.map(adjust), Date.now(), 0).filter(({ action }) => action !== 'detach')
    // A session whose processes are about to end has nothing left to page out.
    const isEnding = ({ session }: Step): boolean =>
      steps.some((other) => other.session === session && ['hibernate', 'sleep'].includes(other.action))
    return steps.filter((step) => step.action !== 'page-out' || !isEnding(step))
  }
}
