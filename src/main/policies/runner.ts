import { formatBytes } from '../../shared/memory'
import type { LedgerEntry, Outlook, PlannedStep, ReclaimAction } from '../../shared/reclamation'
import type { SessionId } from '../../shared/session'
import { logProblem } from '../app/log'
import type { Services } from '../services'
import { coalesce } from '../sessions/coalesce'
import { AwakeClock } from './awake-clock'
import { knownFacts, withLiveWork } from './facts'
import { Ledger } from './ledger'
import { gainOf, hurried, mayEnd, nextRelief, PRESSURE_HASTE } from './memory-pressure'
import { minutes, type SessionFacts } from './policy'
import { type Recheck, Reclaimer } from './reclaimer'
import { asRequested } from './requested'
import { dueSteps, outlookOf, type Step } from './timers'

const SWEEP_MS = 5000
/** A step that failed, or was no longer right when checked, is not tried again sooner than this. */
const RETRY_MS = { failed: minutes(5), declined: SWEEP_MS }
/** Some machines sit at "warning" for days. Looking again less often keeps that free. */
const NOTHING_TO_DO_MS = 15_000
const ASK_AGAIN_MS = minutes(10)

const isStillDue =
  (haste: number, adjust = (facts: SessionFacts): SessionFacts => facts): Recheck =>
  (step, fresh) =>
    step.action === 'end'
      ? mayEnd(fresh, Date.now())
      : dueSteps([adjust(fresh)], Date.now(), haste).some(({ action }) => action === step.action)

/** Gathers facts, asks the policies, and hands their steps to the reclaimer. */
export class PolicyRunner {
  readonly ledger: Ledger
  private readonly clock = new AwakeClock(Date.now())
  private readonly reclaimer: Reclaimer
  /** These go by the steady clock, so that setting the other back holds nothing up. */
  private readonly retryAt = new Map<SessionId, number>()
  private nextLookAt = 0
  private askedAt = -Infinity

  constructor(private readonly services: Services) {
    this.ledger = new Ledger(services.installation.dataDir)
    this.reclaimer = new Reclaimer(services, this.clock, this.ledger)
    const sweep = coalesce(() => this.sweep())
    const relieve = coalesce(() => this.relieve())
    setInterval(() => void sweep().catch(logProblem), SWEEP_MS).unref()
    services.memory.on('sample', () => {
      this.clock.tick(Date.now())
      relieve().catch(logProblem)
    })
    services.settings.on('changed', () => (this.nextLookAt = 0))
  }

  async outlooks(ids?: SessionId[]): Promise<Outlook[]> {
    const { memory } = this.services
    const isWanted = ({ id }: SessionFacts): boolean => !ids || ids.includes(id)
    const facts = (await this.gather(isWanted)).map((session) => ({
      ...session,
      memoryBytes: memory.lastSizeOf(session.id),
    }))
    const early = hurried(facts, memory.situation())
    return facts.filter(isWanted).map((session) => ({
      id: session.id,
      decision: outlookOf(session, Date.now(), early.has(session) ? PRESSURE_HASTE : 1),
      growthBytesPerMinute: memory.fastGrowthOf(session.id),
    }))
  }

  async planFreeing(): Promise<PlannedStep[]> {
    const steps = this.requestedSteps(await this.withSizes(await this.gather(() => true)), asRequested)
    return steps.map((step) => ({
      id: step.session.id,
      name: step.session.name,
      action: step.action,
      gainBytes: gainOf(step),
    }))
  }

  /** Takes every safe step on these sessions now, whatever its timer says. */
  async freeNow(ids: SessionId[], adjust = asRequested): Promise<LedgerEntry[]> {
    const facts = (await this.gather(() => true)).filter(({ id }) => ids.includes(id))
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
    const [session] = knownFacts(this.services, this.clock, [this.services.monitor.require(id)])
    const [entry] = await this.reclaimer.take(
      [{ session: session!, action, reason: 'you asked' }],
      () => true,
    )
    if (entry?.failure) throw new Error(entry.failure)
  }

  private requestedSteps(facts: SessionFacts[], adjust: (facts: SessionFacts) => SessionFacts): Step[] {
    return dueSteps(facts.map(adjust), Date.now(), 0).filter(({ action }) => action !== 'detach')
  }

  /** Looking for live work reads every process, so it is done only for the sessions that `matters` picks. */
  private gather(matters: (facts: SessionFacts) => boolean): Promise<SessionFacts[]> {
    this.clock.tick(Date.now())
    const sessions = this.services.monitor.all()
    const facts = knownFacts(this.services, this.clock, sessions)
    return withLiveWork(
      facts,
      sessions.filter((_, at) => matters(facts[at]!)),
    )
  }

  private async withSizes(facts: SessionFacts[]): Promise<SessionFacts[]> {
    const sizes = await this.services.memory.measureSessions()
    return facts.map((session) => ({ ...session, memoryBytes: sizes.get(session.id) ?? null }))
  }

  private mayTry = ({ id }: SessionFacts): boolean => (this.retryAt.get(id) ?? 0) <= performance.now()

  private async attempt(steps: Step[], haste: number): Promise<void> {
    const entries = await this.reclaimer.take(steps, isStillDue(haste))
    for (const { session, action } of steps) {
      const entry = entries.find((tried) => tried.session === session.id && tried.action === action)
      if (entry && !entry.failure) this.retryAt.delete(session.id)
      else this.retryAt.set(session.id, performance.now() + RETRY_MS[entry ? 'failed' : 'declined'])
    }
  }

  private async sweep(): Promise<void> {
    const facts = await this.gather(
      (session) => outlookOf({ ...session, liveWork: null }, Date.now(), 1).kind === 'act',
    )
    await this.attempt(dueSteps(facts.filter(this.mayTry), Date.now(), 1), 1)
  }

  private async relieve(): Promise<void> {
    const { memory, notify } = this.services
    while (
      memory.isShort &&
      (memory.situation().host?.pressure === 'critical' || performance.now() >= this.nextLookAt)
    ) {
      const facts = await this.withSizes(await this.gather(({ offScreenSince }) => offScreenSince !== null))
      const guarded = facts.map((session) =>
        this.mayTry(session) ? session : { ...session, offScreenSince: null, parked: null },
      )
      const relief = nextRelief(guarded, memory.situation(), Date.now())
      if (relief.kind === 'step') {
        await this.attempt([relief.step], PRESSURE_HASTE)
        await memory.sampleAfterRelief(relief.step.action === 'end')
        continue
      }
      this.nextLookAt = performance.now() + NOTHING_TO_DO_MS
      if (relief.kind === 'none' || performance.now() - this.askedAt < ASK_AGAIN_MS) return
      this.askedAt = performance.now()
      const { name, memoryBytes } = relief.largest
      return notify({
        key: 'pressure',
        tone: 'error',
        title: `Memory is about to run out. “${name}” holds ${formatBytes(memoryBytes ?? 0)}`,
        detail:
          'The sessions that could help are in use or protected, so none was ended. Do you want to end one?',
        offer: { kind: 'show-memory' },
      })
    }
  }
}
