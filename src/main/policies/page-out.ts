import type { ScopeUse } from '../../core/memory/paging'
import { duration } from '../../shared/duration'
import type { SessionId } from '../../shared/session'
import { idleDeadline, keep, minutes, type Paging, type Policy, type SessionFacts, whenDue } from './policy'

/** Less than this is not worth a line in the ledger, or a slower first answer. */
const LEAST_BYTES = 16 * 2 ** 20
/** An idle server or editor wakes for its timers, and uses about a hundredth of a core. */
const QUIET_CPU_SHARE = 0.03
/** Over a shorter time than this, one timer's work would pass for a busy program. */
const SHORTEST_SPAN_MS = 4000
const LONGEST_SPAN_MS = minutes(1)

/** For an agent this is not its last output, since a status line may print a clock for ever. */
const lastUsedAt = ({ agentChangedAt, lastOutputAt, lastTypedAt }: SessionFacts): number =>
  Math.max(agentChangedAt ?? lastOutputAt, lastTypedAt ?? 0)

/** Moves a quiet program's memory to swap. It keeps running, and reads back what it needs. */
export const pageOutProgram: Policy = {
  action: 'page-out',
  decide(session, now, timerScale) {
    const { paging, liveWork, offScreenSince, settings } = session
    if (!paging) return keep('it cannot be paged out')
    if (session.isPaused) return keep('it is paused')
    if (liveWork && ['unmeasured', 'pinned', 'attached'].includes(liveWork.kind))
      return keep(liveWork.description)
    if (settings.pageOutIdleMinutes === null) return keep('paging out is turned off')
    if (offScreenSince === null) return keep('it is on screen')
    if (paging.movableBytes < LEAST_BYTES) return keep('it holds too little to page out')
    if (paging.quietSince === null) return keep('it is using the processor')
    const usedAt = lastUsedAt(session)
    const quietSince = Math.max(usedAt, paging.quietSince)
    // Memory that comes back although nobody uses the program will do so again, so each time the wait doubles.
    const repeats = usedAt > paging.pagedOutAt ? 0 : paging.timesPagedOut
    const timerMs = minutes(settings.pageOutIdleMinutes) * timerScale * 2 ** repeats
    const dueAt = idleDeadline(Math.max(quietSince, paging.pagedOutAt), offScreenSince, timerMs)
    const reason = `off screen and quiet for ${duration(Math.max(0, now - quietSince))}`
    return whenDue('page-out', timerScale === 0 ? now : dueAt, now, reason)
  },
}

interface Watched extends Paging {
  cpuMs: number
  sampledAt: number
}

/** Knows since when each session has hardly used the processor: a silent build is not a quiet program. */
export class QuietPrograms {
  private readonly watched = new Map<SessionId, Watched>()
  private allSampledAt = -Infinity

  constructor(private readonly readUse: (ids: SessionId[]) => Promise<Map<SessionId, ScopeUse>>) {}

  /** `shift` leaves out the time that the machine has spent suspended. */
  of(id: SessionId, shift = (moment: number): number => moment): Paging | undefined {
    const last = this.watched.get(id)
    if (!last) return undefined
    const { movableBytes, quietSince, pagedOutAt, timesPagedOut } = last
    return {
      movableBytes,
      timesPagedOut,
      quietSince: quietSince && shift(quietSince),
      pagedOutAt: pagedOutAt && shift(pagedOutAt),
    }
  }

  /** Samples every session about ten times in the shortest of their timers. */
  async sampleIfDue(ids: SessionId[], timerOf: (id: SessionId) => number | null, now: number): Promise<void> {
    const waited = Math.abs(now - this.allSampledAt)
    const isDue = (id: SessionId): boolean => waited >= minutes(timerOf(id) ?? Infinity) / 10
    if (waited < SHORTEST_SPAN_MS || (waited < LONGEST_SPAN_MS && !ids.some(isDue))) return
    this.allSampledAt = now
    await this.sample([...new Set([...ids, ...this.watched.keys()])], now)
  }

  async sample(ids: SessionId[], now: number): Promise<void> {
    const uses = await this.readUse(ids)
    for (const id of ids) {
      const use = uses.get(id)
      if (use) this.watched.set(id, withSample(this.watched.get(id), use, now))
      else this.watched.delete(id)
    }
  }

  /** Also for a try that moved nothing, so that it is not repeated at once. */
  notePagedOut(session: SessionFacts, now: number): void {
    const { id } = session
    const last = this.watched.get(id)
    if (!last) return
    const timesPagedOut = lastUsedAt(session) > last.pagedOutAt ? 1 : last.timesPagedOut + 1
    this.watched.set(id, { ...last, pagedOutAt: now, timesPagedOut })
  }
}

function withSample(last: Watched | undefined, { cpuMs, movableBytes }: ScopeUse, now: number): Watched {
  // A woken session has a new cgroup, which counts from zero.
  if (!last || cpuMs < last.cpuMs)
    return { cpuMs, movableBytes, sampledAt: now, quietSince: null, pagedOutAt: 0, timesPagedOut: 0 }
  const span = now - last.sampledAt
  const isBusy = cpuMs - last.cpuMs > QUIET_CPU_SHARE * Math.max(span, SHORTEST_SPAN_MS)
  if (!isBusy && span >= 0 && span < SHORTEST_SPAN_MS) return { ...last, movableBytes }
  const quietSince = isBusy ? null : (last.quietSince ?? last.sampledAt)
  return { ...last, cpuMs, movableBytes, sampledAt: now, quietSince }
}
