import { measureSessions } from '../../core/memory/session-sizes'
import { isLive, type Session, withSession } from '../../core/sessions/session'
import { describeSessions } from '../../core/sessions/summary'
import { messageOf } from '../../shared/errors'
import type { LedgerEntry } from '../../shared/reclamation'
import type { Services } from '../services'
import { processActions } from './actions'
import { factsReader, withLiveWork } from './facts'
import { mayEnd } from './memory-pressure'
import type { SessionFacts } from './policy'
import { dueSteps, type Step, touchesOnlyViewer } from './timers'

/** Whether a step is still right, given facts read just before it is taken. */
type Recheck = (step: Step, fresh: SessionFacts) => boolean

export const isStillDue =
  (haste: number, adjust = (facts: SessionFacts): SessionFacts => facts): Recheck =>
  (step, fresh) =>
    step.action === 'end'
      ? mayEnd(fresh, Date.now())
      : dueSteps([adjust(fresh)], Date.now(), haste).some(({ action }) => action === step.action)

type Outcome = Pick<LedgerEntry, 'freedBytes' | 'failure'>

const measureSession = async (session: Session): Promise<number | null> => {
  const sizes = await measureSessions([session], process.pid)
  return sizes && (sizes.get(session.id) ?? 0)
}

/** Carries out the policies' steps, measures what each freed, and writes it in the ledger. */
export class Reclaimer {
  constructor(private readonly services: Services) {}

  /** Returns an entry for each step that was tried. With no `recheck`, all are. */
  async take(steps: Step[], recheck?: Recheck): Promise<LedgerEntry[]> {
    const entries = await this.dropViewers(
      steps.filter(({ action }) => touchesOnlyViewer(action)),
      recheck,
    )
    for (const step of steps.filter(({ action }) => !touchesOnlyViewer(action))) {
      const outcome = await this.endProcesses(step, recheck).catch((error: unknown): Outcome => ({
        freedBytes: null,
        failure: messageOf(error),
      }))
      if (outcome) entries.push(this.record(step, outcome))
    }
    return entries
  }

  private record({ session, action, reason }: Step, outcome: Outcome): LedgerEntry {
    const entry = { at: Date.now(), session: session.id, name: session.name, action, reason, ...outcome }
    this.services.ledger.add(entry)
    return entry
  }

  /** Viewers share one process, so they are released together and share what it gave back. */
  private async dropViewers(planned: Step[], recheck: Recheck = () => true): Promise<LedgerEntry[]> {
    const { monitor, viewers, renderer } = this.services
    const before = planned.some(({ action }) => action === 'release') ? await renderer.measure() : null
    const sessions = planned.flatMap(({ session }) => monitor.get(session.id) ?? [])
    const fresh = new Map(sessions.map(factsReader(this.services)).map((facts) => [facts.id, facts]))
    const steps = planned.filter(
      (step) => fresh.has(step.session.id) && recheck(step, fresh.get(step.session.id)!),
    )
    for (const { action, session } of steps) viewers[action === 'release' ? 'release' : 'detach'](session.id)

    const released = steps.filter(({ action }) => action === 'release').length
    const after = released > 0 ? await renderer.collect() : null
    const share =
      before === null || after === null ? null : Math.round(Math.max(0, before - after) / released)
    return steps.map((step) =>
      this.record(step, { freedBytes: step.action === 'release' ? share : 0, failure: null }),
    )
  }

  private async freshFacts(session: Session): Promise<SessionFacts> {
    const described = await describeSessions([session])
    const [looked] = await withLiveWork(described.map(factsReader(this.services)), described)
    // Looking took time, in which the user may have come back or typed.
    return { ...factsReader(this.services)(described[0]!), liveWork: looked!.liveWork }
  }

  private async endProcesses(step: Step, recheck?: Recheck): Promise<Outcome | null> {
    const { installation, input } = this.services
    const { id } = step.session
    return input.holdingKeys(id, () =>
      withSession(installation, id, async (session) => {
        if (!isLive(session)) return null
        const before = await measureSession(session)
        if (recheck && !recheck(step, { ...(await this.freshFacts(session)), memoryBytes: before }))
          return null
        await processActions[step.action]?.(this.services, session, before)
        const after = await measureSession(session)
        return {
          freedBytes: before === null || after === null ? null : Math.max(0, before - after),
          failure: null,
        }
      }),
    )
  }
}
