import { formatBytes } from '../../shared/memory'
import type { SessionId } from '../../shared/session'
import { coalesce } from '../../core/scheduling/queues'
import type { Timers } from '../../core/scheduling/timers'
import type { Notify } from '../clients/clients'
import type { Facts } from './facts'
import type { MemoryMonitor } from './memory-monitor'
import { nextRelief, PRESSURE_TIMER_SCALE } from './memory-pressure'
import { minutes, type SessionFacts } from './policy'
import { isStillDue, type Reclaimer } from './reclaimer'
import { dueSteps, outlookOf, type Step } from './timers'

const SWEEP_MS = 5000
/** A step that failed, or was no longer right when checked, is not tried again sooner than this. */
const RETRY_MS = { failed: minutes(5), declined: SWEEP_MS }
/** Some machines sit at "warning" for days. Looking again less often keeps that free. */
const NOTHING_TO_DO_MS = 15_000
const ASK_AGAIN_MS = minutes(10)

interface Parts {
  facts: Facts
  memory: MemoryMonitor
  reclaimer: Reclaimer
  notify: Notify
}

/** Gathers facts, asks the policies, and hands their steps to the reclaimer. */
export class PolicyRunner {
  /** These go by the steady clock, so that setting the other back holds nothing up. */
  private readonly retryAt = new Map<SessionId, number>()
  private nextLookAt = 0
  private askedAt = -Infinity

  constructor(private readonly parts: Parts) {}

  start(timers: Timers): void {
    const relieve = coalesce(() => this.relieve())
    timers.every(
      SWEEP_MS,
      coalesce(() => this.sweep()),
    )
    this.parts.memory.on('sample', () => {
      this.parts.facts.clock.tick(Date.now())
      timers.run(relieve)
    })
  }

  /** The settings have changed, so there may be something to do after all. */
  lookAgain(): void {
    this.nextLookAt = 0
  }

  private mayTry = ({ id }: SessionFacts): boolean => (this.retryAt.get(id) ?? 0) <= performance.now()

  private async attempt(steps: Step[], timerScale: number): Promise<void> {
    const entries = await this.parts.reclaimer.take(steps, isStillDue(timerScale))
    for (const { session, action } of steps) {
      const entry = entries.find((tried) => tried.session === session.id && tried.action === action)
      if (entry && !entry.failure) this.retryAt.delete(session.id)
      else this.retryAt.set(session.id, performance.now() + RETRY_MS[entry ? 'failed' : 'declined'])
    }
  }

  /** Takes every step whose timer has run out. */
  async sweep(): Promise<void> {
    const facts = await this.parts.facts.gather(
      (session) => outlookOf({ ...session, liveWork: null }, Date.now(), 1).kind === 'act',
    )
    await this.attempt(dueSteps(facts.filter(this.mayTry), Date.now(), 1), 1)
  }

  /** While memory is short, takes the cheapest step that helps, and measures again. */
  async relieve(): Promise<void> {
    const { memory, notify } = this.parts
    while (
      memory.isShort &&
      (memory.situation().host?.pressure === 'critical' || performance.now() >= this.nextLookAt)
    ) {
      const facts = await memory.withSizes(
        await this.parts.facts.gather(
          ({ offScreenSince, previewSince }) => (offScreenSince ?? previewSince) !== null,
        ),
      )
      const guarded = facts.map((session) =>
        this.mayTry(session)
          ? session
          : { ...session, offScreenSince: null, previewSince: null, parked: null },
      )
      const relief = nextRelief(guarded, memory.situation(), Date.now())
      if (relief.kind === 'step') {
        await this.attempt([relief.step], PRESSURE_TIMER_SCALE)
        await memory.sampleAfterRelief(relief.step.action === 'end')
        continue
      }
      this.nextLookAt = performance.now() + NOTHING_TO_DO_MS
      if (relief.kind === 'none' || performance.now() - this.askedAt < ASK_AGAIN_MS) return
      this.askedAt = performance.now()
      const { name, memoryBytes } = relief.largest
      const size = formatBytes(memoryBytes ?? 0)
      return notify({
        key: 'pressure',
        tone: 'error',
        title: relief.largest.isAttended
          ? `Memory is about to run out. “${name}” holds ${size}`
          : `Memory nearly ran out. “${name}” held ${size}`,
        detail: relief.largest.isAttended
          ? 'The sessions that could help are in use or protected, so none was ended. Do you want to end one?'
          : 'Tundra ends no session while its window is closed.',
        offer: { kind: 'show-memory' },
      })
    }
  }
}
