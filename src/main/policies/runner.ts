import { formatBytes } from '../../shared/memory'
import type { SessionId } from '../../shared/session'
import { logProblem } from '../app/log'
import type { Services } from '../services'
import { coalesce } from '../sessions/coalesce'
import { gatherFacts, withSizes } from './facts'
import { nextRelief, PRESSURE_HASTE } from './memory-pressure'
import { minutes, type SessionFacts } from './policy'
import { isStillDue, type Reclaimer } from './reclaimer'
import { dueSteps, outlookOf, type Step } from './timers'

const SWEEP_MS = 5000
/** A step that failed, or was no longer right when checked, is not tried again sooner than this. */
const RETRY_MS = { failed: minutes(5), declined: SWEEP_MS }
/** Some machines sit at "warning" for days. Looking again less often keeps that free. */
const NOTHING_TO_DO_MS = 15_000
const ASK_AGAIN_MS = minutes(10)

/** Gathers facts, asks the policies, and hands their steps to the reclaimer. */
export class PolicyRunner {
  /** These go by the steady clock, so that setting the other back holds nothing up. */
  private readonly retryAt = new Map<SessionId, number>()
  private nextLookAt = 0
  private askedAt = -Infinity

  constructor(
    private readonly services: Services,
    private readonly reclaimer: Reclaimer,
  ) {}

  start(): void {
    const { services } = this
    const sweep = coalesce(() => this.sweep())
    const relieve = coalesce(() => this.relieve())
    setInterval(() => void sweep().catch(logProblem), SWEEP_MS).unref()
    services.memory.on('sample', () => {
      services.clock.tick(Date.now())
      relieve().catch(logProblem)
    })
    services.settings.on('changed', () => (this.nextLookAt = 0))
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
    const facts = await gatherFacts(
      this.services,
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
      const facts = await withSizes(
        this.services,
        await gatherFacts(this.services, ({ offScreenSince }) => offScreenSince !== null),
      )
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
