import type { ViewReport } from '../../shared/bridge/sessions'
import type { SessionId } from '../../shared/session'

/** What the user can see, and since when they could not. */
export class Presence {
  private readonly startedAt = Date.now()
  private readonly left = { live: new Map<SessionId, number>(), onScreen: new Map<SessionId, number>() }
  current: ViewReport = { live: [], onScreen: [], selected: [], focused: null }

  report(report: ViewReport): void {
    const now = Date.now()
    for (const what of ['live', 'onScreen'] as const)
      for (const id of this.current[what]) this.left[what].set(id, now)
    this.current = report
  }

  /** When it stopped being live, or on screen; `null` while it is. */
  leftAt(what: 'live' | 'onScreen', id: SessionId): number | null {
    return this.current[what].includes(id) ? null : (this.left[what].get(id) ?? this.startedAt)
  }

  forget(id: SessionId): void {
    this.left.live.delete(id)
    this.left.onScreen.delete(id)
  }
}
