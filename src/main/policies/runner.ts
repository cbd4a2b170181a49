import { formatBytes } from '../../shared/memory'
import { type Notice, pauseNoticeKey } from '../../shared/notice'
import { coalesce } from '../../core/scheduling/queues'
import type { Timers } from '../../core/scheduling/timers'
import type { Notify } from '../clients/clients'
import type { Facts } from './facts'
import type { MemoryMonitor } from './memory-monitor'
import { nextRelief, PRESSURE_TIMER_SCALE } from './memory-pressure'
import type { PauseRunner } from './pause-runner'
import { minutes, type SessionFacts } from './policy'
import { isStillDue, type Reclaimer } from './reclaimer'
import { dueSteps, outlookOf, type Step } from './timers'

const SWEEP_MS = 5000
/** A step that failed, or was no longer right when checked, is not tried again sooner than this. */
const RETRY_MS = { failed: minutes(5), declined: SWEEP_MS }
/** Some machines sit at "warning" for days. Looking again less often keeps that free. */
const NOTHING_TO_DO_MS = { short: 15_000, critical: 1000 }
const ASK_AGAIN_MS = minutes(10)

interface Parts {
  facts: Facts
  memory: MemoryMonitor
  pauses: Pick<PauseRunner, 'blamed' | 'isRelieving'>
  reclaimer: Reclaimer
  notify: Notify
  /** Lets quiet sessions rest. */
  rest: () => Promise<void>
}

const keyOf = ({ session, action }: Step): string => `${session.id} ${action}`

/** What to tell the user when memory is critical, and the session that holds it may not be ended. */
function questionAbout({ id, name, memoryBytes, isAttended, isPaused }: SessionFacts): Notice {
  const size = formatBytes(memoryBytes ?? 0)
  const offer: Notice['offer'] = isPaused ? { kind: 'resume-or-end', session: id } : { kind: 'show-memory' }
  const common = { key: isPaused ? pauseNoticeKey(id) : 'pressure', tone: 'error', offer } as const
  if (!isAttended) {
    const detail = `${isPaused ? 'It is paused. ' : ''}Tundra ends no session while its window is closed.`
    return { ...common, title: `Memory nearly ran out. “${name}” held ${size}`, detail }
  }
  const detail = isPaused
    ? 'It is paused, but that frees nothing, and it is in use or protected. Do you want to end it?'
    : 'The sessions that could help are in use or protected, so none was ended. Do you want to end one?'
  return { ...common, title: `Memory is about to run out. “${name}” holds ${size}`, detail }
}

/** Gathers facts, asks the policies, and hands their steps to the reclaimer. */
export class PolicyRunner {
  /** When each step, by its session and action, may be tried again. Setting the wall clock back must hold nothing up. */
  private readonly retryAt = new Map<string, number>()
  private foundNothingAt = -Infinity
  private asked = { about: '', at: -Infinity }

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
    this.foundNothingAt = -Infinity
  }

  private mayTry = (step: Step): boolean => (this.retryAt.get(keyOf(step)) ?? 0) <= performance.now()

  private async attempt(steps: Step[], timerScale: number): Promise<void> {
    const entries = await this.parts.reclaimer.take(steps, isStillDue(timerScale))
    const now = performance.now()
    for (const [key, at] of this.retryAt) if (at <= now) this.retryAt.delete(key)
    for (const step of steps) {
      const entry = entries.find(
        ({ session, action }) => session === step.session.id && action === step.action,
      )
      if (!entry || entry.failure)
        this.retryAt.set(keyOf(step), now + RETRY_MS[entry ? 'failed' : 'declined'])
    }
  }

  /** Takes every step whose timer has run out. */
  async sweep(): Promise<void> {
    const facts = await this.parts.facts.gather(
      (session) => outlookOf({ ...session, liveWork: null }, Date.now(), 1).kind === 'act',
    )
    await this.attempt(dueSteps(facts, Date.now(), 1).filter(this.mayTry), 1)
    await this.parts.rest()
  }

  private isLookDue(): boolean {
    const { memory } = this.parts
    const level = memory.situation().host?.pressure === 'critical' ? 'critical' : 'short'
    return memory.isShort && performance.now() - this.foundNothingAt >= NOTHING_TO_DO_MS[level]
  }

  /** While memory is short, takes the cheapest step that helps, and measures again. */
  async relieve(): Promise<void> {
    const { memory, pauses } = this.parts
    try {
      while (this.isLookDue()) {
        const facts = await memory.withSizes(
          await this.parts.facts.gather(
            ({ offScreenSince, previewSince }) => (offScreenSince ?? previewSince) !== null,
          ),
        )
        const circumstances = { blamed: pauses.blamed(), mayTry: this.mayTry }
        const relief = nextRelief(facts, memory.situation(), Date.now(), circumstances)
        if (relief.kind === 'ask') this.ask(relief.about)
        if (relief.kind !== 'step') return void (this.foundNothingAt = performance.now())
        pauses.isRelieving = true
        await this.attempt([relief.step], PRESSURE_TIMER_SCALE)
        await memory.sampleAfterRelief(relief.step.action === 'end')
      }
    } finally {
      pauses.isRelieving = false
    }
  }

  private ask(session: SessionFacts): void {
    if (this.asked.about === session.id && performance.now() - this.asked.at < ASK_AGAIN_MS) return
    this.asked = { about: session.id, at: performance.now() }
    this.parts.notify(questionAbout(session))
  }
}
