import { EventEmitter } from 'node:events'
import type { Log } from '../../core/diagnostics/log'
import type { SessionMonitor } from '../../core/sessions/monitor'
import { LOCAL_HOST } from '../../shared/session'

/** Something that a part of the service looks after, and that must go on when the app quits. */
export interface Duty {
  /** Whether there is something to look after now. The watcher stays for as long as any duty says so. */
  isNeeded(): boolean
  /**
   * Runs once, when the service has read the sessions for the first time. `carried` is what `release` gave in the
   * service before, which may be of another release. It is `undefined` if that service was killed.
   */
  takeUp?(carried: unknown): unknown
  /** Frees what the next service will need, such as a port. Its result must be JSON, and is written to disk. */
  release?(hasSuccessor: boolean): unknown
}

/** What each duty leaves for the next service, by the duty's name. */
export type Carried = Record<string, unknown>

/** The duties of one service. One that fails holds up neither the others nor the handover. */
export class Duties extends EventEmitter<{ takenUp: [] }> {
  private readonly byName = new Map<string, Duty>()
  /** Set once another service is known to be about to take over. */
  hasSuccessor = false
  private takingUp: Promise<unknown> | undefined

  constructor(
    private readonly log: Log,
    /** What the last service left, until that has been taken up. After `release`, what this one leaves. */
    public carried: Carried = {},
  ) {
    super()
  }

  add(name: string, duty: Duty): void {
    this.byName.set(name, duty)
  }

  /** The names of the duties that have something to look after. */
  needed(): string[] {
    return [...this.byName].flatMap(([name, duty]) => (duty.isNeeded() ? name : []))
  }

  async takeUp(): Promise<void> {
    if (!this.takingUp) {
      const { carried } = this
      this.carried = {}
      this.takingUp = this.forEach((duty, name) => duty.takeUp?.(carried[name]))
      this.emit('takenUp')
    }
    await this.takingUp
  }

  async release(): Promise<void> {
    await this.takingUp
    // A service that never took its duties up passes on what it was given.
    const left = await this.forEach((duty) => duty.release?.(this.hasSuccessor))
    if (this.takingUp) this.carried = left
  }

  private async forEach(work: (duty: Duty, name: string) => unknown): Promise<Carried> {
    const results = [...this.byName].map(async ([name, duty]) => {
      try {
        return [name, await work(duty, name)] as const
      } catch (error) {
        this.log.warn(`The duty "${name}" failed at a handover:`, error)
        return [name, undefined] as const
      }
    })
    return Object.fromEntries(await Promise.all(results))
  }
}

export const AWAKE_SESSIONS = 'awake sessions'

/** A session on another host counts as awake until that host has been asked. */
export const awakeSessions = (monitor: SessionMonitor): Duty => ({
  isNeeded: () =>
    monitor.records().some(({ id, host, ended }) => {
      const state = monitor.get(id)?.summary.state
      return state ? state !== 'asleep' && state !== 'exited' : host !== LOCAL_HOST && !ended
    }),
})

/** These are awake too, but they keep a watcher that a command started even where a quit would leave none. */
export const limitedSessions = (monitor: SessionMonitor): Duty => ({
  isNeeded: () =>
    monitor
      .all()
      .some(
        ({ pane, ended, summary }) => pane && !ended && (summary.paused || summary.memoryLimitMiB !== null),
      ),
})
