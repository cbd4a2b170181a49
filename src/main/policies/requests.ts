import { mapInSlices } from '../../core/slices'
import type { LedgerEntry, Outlook, PlannedStep, ReclaimAction } from '../../shared/reclamation'
import type { SessionId } from '../../shared/session'
import type { Services } from '../services'
import { factsReader, gatherFacts, withSizes } from './facts'
import { gainOf, hurried, PRESSURE_HASTE } from './memory-pressure'
import type { SessionFacts } from './policy'
import { isStillDue, type Reclaimer } from './reclaimer'
import { asRequested } from './requested'
import { dueSteps, outlookOf, type Step } from './timers'

/** What the user asks of the policies: what they will do, and to do it now. */
export class PolicyRequests {
  constructor(
    private readonly services: Services,
    private readonly reclaimer: Reclaimer,
  ) {}

  async outlooks(ids?: SessionId[]): Promise<Outlook[]> {
    const { memory } = this.services
    const isWanted = ({ id }: SessionFacts): boolean => !ids || ids.includes(id)
    const facts = (await gatherFacts(this.services, isWanted)).map((session) => ({
      ...session,
      memoryBytes: memory.lastSizeOf(session.id),
    }))
    const early = hurried(facts, memory.situation())
    return mapInSlices(facts.filter(isWanted), (session) => ({
      id: session.id,
      decision: outlookOf(session, Date.now(), early.has(session) ? PRESSURE_HASTE : 1),
      growthBytesPerMinute: memory.fastGrowthOf(session.id),
    }))
  }

  async planFreeing(): Promise<PlannedStep[]> {
    const steps = this.requestedSteps(
      await withSizes(this.services, await gatherFacts(this.services, () => true)),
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
    const facts = (await gatherFacts(this.services, () => true)).filter(({ id }) => ids.includes(id))
    const steps = this.requestedSteps(facts, adjust).map((step) => ({
      ...step,
      reason: 'you asked for memory',
    }))
    return this.reclaimer.take(steps, isStillDue(0, adjust))
  }

  /** The window is about to close, so nothing counts as on screen. */
  freeBeforeQuitting(): Promise<LedgerEntry[]> {
    const ids = this.services.monitor.all().map(({ id }) => id)
    return this.freeNow(ids, (facts) => asRequested({ ...facts, offScreenSince: 0 }))
  }

  /** Does what the user asked of one session, with no guard. */
  async force(id: SessionId, action: ReclaimAction): Promise<void> {
    const session = factsReader(this.services)(this.services.monitor.require(id))
    const [entry] = await this.reclaimer.take([{ session, action, reason: 'you asked' }])
    if (entry?.failure) throw new Error(entry.failure)
  }

  private requestedSteps(facts: SessionFacts[], adjust: (facts: SessionFacts) => SessionFacts): Step[] {
    return dueSteps(facts.map(adjust), Date.now(), 0).filter(({ action }) => action !== 'detach')
  }
}
