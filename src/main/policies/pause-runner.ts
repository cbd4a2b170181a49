import { QuickSizes } from '../../core/memory/quick-sizes'
import { pauseOf } from '../../core/model/session'
import { coalesce } from '../../core/scheduling/queues'
import type { Timers } from '../../core/scheduling/timers'
import type { DescribedSession } from '../../core/sessions/describe'
import type { PauseRequest } from '../../core/sessions/pause'
import type { Sessions } from '../../core/sessions/sessions'
import { messageOf } from '../../shared/errors'
import { formatBytes } from '../../shared/memory'
import { pauseNoticeKey } from '../../shared/notice'
import { isRecent } from '../../shared/recency'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Settings } from '../../shared/settings'
import type { Notify } from '../clients/clients'
import type { MemoryMonitor } from './memory-monitor'
import type { Blamed } from './memory-pressure'
import {
  allowedBytes,
  type GrowthFacts,
  hasRoomAgain,
  isBelow,
  liftDelayMs,
  nextPause,
  type Room,
  toBlame,
} from './pausing'
import { asSentence, minutes } from './policy'

/** A session that could not be paused is not tried again sooner than this. */
const RETRY_MS = 30_000
/** A session that has stayed unpaused for this long waits the shortest time again. */
const FORGET_LIFTS_MS = minutes(30)
/** With less than this share of memory available, the kernel is told whom to pick should it have to act. */
const KILL_ORDER_BELOW = 0.3
/** How often sessions that have a limit are measured. Only this machine's /proc is cheap to read. */
const LIMIT_CHECK_MS = { cheap: 500, costly: 5000 }

interface Parts {
  sessions: Sessions
  memory: MemoryMonitor
  timers: Timers
  notify: Notify
  settingsOf: (id: SessionId) => Settings
}

/** What is remembered of one session. */
interface Notes {
  /** Set while a pause is being carried out. */
  pausing?: GrowthFacts['pause']
  failedAt?: number
  /** Since when there has been room for it to go on. */
  roomSince?: number
  lifts?: { count: number; lastAt: number }
  /** Its limit and its size when that limit last paused it. */
  overLimit?: { limitMiB: number; bytes: number }
  /** By how much its quick size overstated its exact one, when that was last measured. */
  overstated?: { bytes: number; at: number }
}

/**
 * Carries out the policies of pausing.ts. It is apart from the `PolicyRunner`, whose steps can take seconds,
 * because a pause has to come within one.
 */
export class PauseRunner {
  /** The `PolicyRunner` sets this while it has cheaper steps to take. */
  isRelieving = false
  private readonly notes = new Map<SessionId, Notes>()
  private readonly hostsWithLimits = new Set<HostId>()
  private firstToKill: SessionId | null = null

  constructor(private readonly parts: Parts) {
    const { sessions, memory, timers } = parts
    const lift = coalesce(() => this.liftOne())
    const setKillOrder = coalesce(() => this.setKillOrder())
    memory.on('measured', () => {
      this.pauseIfDue()
      timers.run(setKillOrder)
    })
    memory.on('sample', () => timers.run(lift))
    sessions.monitor.on('changed', ({ updated, removed }) => {
      for (const id of removed) this.notes.delete(id)
      for (const { host, memoryLimitMiB } of updated) {
        if (memoryLimitMiB === null || this.hostsWithLimits.has(host)) continue
        this.hostsWithLimits.add(host)
        timers.run(() => this.holdLimits(host, new QuickSizes(host === LOCAL_HOST ? process.pid : null)))
      }
    })
  }

  /** The session to blame for the pressure; `null` if none has been growing. */
  blamed(): Blamed | null {
    const [room, all, now] = [this.room(), this.facts(), Date.now()]
    const session = room && toBlame(all, room, now)
    if (!session) return null
    return {
      id: session.id,
      pausedAt: session.pause?.at ?? null,
      isPauseDue: nextPause(all, room, now) !== null,
    }
  }

  private notesOf(id: SessionId): Notes {
    return this.notes.get(id) ?? this.notes.set(id, {}).get(id)!
  }

  private room(): Room | null {
    const room = this.parts.memory.room()
    return room && { ...room, isRelieving: this.isRelieving }
  }

  private mayTry(id: SessionId): boolean {
    const { pausing, failedAt = 0 } = this.notes.get(id) ?? {}
    return !pausing && !isRecent(failedAt, RETRY_MS)
  }

  private facts(): GrowthFacts[] {
    const { memory, settingsOf } = this.parts
    return memory.localSessions().map((session) => {
      const { id, record } = session
      return {
        id,
        mayBePaused: !record.pinned && settingsOf(id).memoryPressurePauseEnabled && this.mayTry(id),
        pause: pauseOf(session) ?? this.notes.get(id)?.pausing ?? null,
        resumedAt: record.resumedAt ?? null,
        sizes: memory.historyOf(id),
      }
    })
  }

  /** Does not wait for the pause, since a second runaway may be close behind. */
  private pauseIfDue(): void {
    const room = this.room()
    const step = room && isBelow(room, KILL_ORDER_BELOW) && nextPause(this.facts(), room, Date.now())
    if (!step) return
    const request = { by: 'pressure', reason: step.reason, availableBytes: room.host.availableBytes } as const
    this.parts.timers.run(() => this.pause(step.id, request))
  }

  private async pause(id: SessionId, request: PauseRequest): Promise<void> {
    const { sessions, notify } = this.parts
    const { name, paused: wasPaused } = sessions.monitor.require(id).summary
    const notes = this.notesOf(id)
    Object.assign(notes, { pausing: { ...request, at: Date.now() }, roomSince: undefined })
    try {
      await sessions.pause(id, request)
    } catch (error) {
      notes.failedAt = Date.now()
      const entry = { at: Date.now(), session: id, name, reason: request.reason, freedBytes: null }
      return await sessions.ledger.add({ ...entry, action: 'pause', failure: messageOf(error) })
    } finally {
      notes.pausing = undefined
    }
    // What grows although it is paused belongs to another user, and trying again at once would change nothing.
    if (wasPaused) return void (notes.failedAt = Date.now())
    const next =
      request.by === 'pressure'
        ? 'It resumes when there is room again.'
        : 'It stays paused until you resume it.'
    notify({
      key: pauseNoticeKey(id),
      tone: 'warning',
      title: `Paused “${name}”`,
      detail: `${asSentence(request.reason)} Nothing is lost. ${next}`,
      offer: { kind: 'resume-or-end', session: id },
    })
  }

  /** Resumes the session that was paused last, once there has been room for it for long enough. */
  private async liftOne(): Promise<void> {
    const { sessions, memory } = this.parts
    const [room, now] = [memory.room(), Date.now()]
    const paused = memory.localSessions().filter((session) => pauseOf(session)?.by === 'pressure')
    const due = paused.filter((session) => {
      const notes = this.notesOf(session.id)
      notes.roomSince = room && hasRoomAgain(pauseOf(session), room) ? (notes.roomSince ?? now) : undefined
      if (notes.lifts && !isRecent(notes.lifts.lastAt, FORGET_LIFTS_MS)) notes.lifts = undefined
      return now - (notes.roomSince ?? now) >= liftDelayMs(notes.lifts?.count ?? 0)
    })
    const [session] = due.sort((a, b) => (pauseOf(b)?.at ?? 0) - (pauseOf(a)?.at ?? 0))
    if (!session || !room) return
    // The others wait again, to see how much of the room this one takes.
    for (const { id } of paused) this.notesOf(id).roomSince = undefined
    const notes = this.notesOf(session.id)
    notes.lifts = { count: (notes.lifts?.count ?? 0) + 1, lastAt: now }
    const reason = `there was room again, with ${formatBytes(room.host.availableBytes)} available`
    await sessions.resume(session.id, reason, 'pressure')
  }

  private async setKillOrder(): Promise<void> {
    const { sessions } = this.parts
    const room = this.room()
    const blamed = room && isBelow(room, KILL_ORDER_BELOW) ? toBlame(this.facts(), room, Date.now()) : null
    const [before, first] = [this.firstToKill, blamed?.id ?? null]
    if (first === before) return
    this.firstToKill = first
    for (const session of sessions.monitor.some([first ?? '', before ?? '']))
      await sessions.setKillOrder(session, session.id === first ? 'first' : 'usual')
  }

  /** Goes on for as long as one of the host's awake sessions has a limit. */
  private async holdLimits(host: HostId, quickSizes: QuickSizes): Promise<void> {
    const { sessions, memory, timers } = this.parts
    const limited = sessions.monitor
      .all()
      .filter(({ record, pane }) => record.host === host && record.memoryLimitMiB !== undefined && pane)
    if (limited.length === 0) return void this.hostsWithLimits.delete(host)
    try {
      const sizes = await sessions.quickSizes(limited, quickSizes)
      for (const session of sizes ? limited : [])
        await this.holdLimit(session, sizes?.get(session.id)?.atMostBytes ?? 0)
    } finally {
      const gapMs = LIMIT_CHECK_MS[host === LOCAL_HOST && !memory.isMac ? 'cheap' : 'costly']
      timers.after(gapMs, () => this.holdLimits(host, quickSizes))
    }
  }

  private async holdLimit(session: DescribedSession, atMostBytes: number): Promise<void> {
    const { id, record } = session
    const limitMiB = record.memoryLimitMiB ?? Infinity
    const notes = this.notesOf(id)
    if (notes.overLimit?.limitMiB !== limitMiB || atMostBytes <= allowedBytes(limitMiB, null))
      notes.overLimit = undefined
    const pause = pauseOf(session)
    const allowed = allowedBytes(limitMiB, notes.overLimit?.bytes ?? null)
    if (atMostBytes <= allowed || (pause && pause.by !== 'limit') || !this.mayTry(id)) return
    // Forked workers can keep the quick size over the limit for good, and the exact one is costly to read.
    const { overstated } = notes
    if (
      overstated &&
      isRecent(overstated.at, LIMIT_CHECK_MS.costly) &&
      atMostBytes - overstated.bytes <= allowed
    )
      return
    const bytes = (await this.parts.sessions.sizes([session], 'with swap'))?.get(id) ?? 0
    notes.overstated = { bytes: atMostBytes - bytes, at: Date.now() }
    if (bytes <= allowed) return
    // It may grow a little more before it stops, and the next check notes that size.
    notes.overLimit = { limitMiB, bytes }
    const reason = `it reached ${formatBytes(bytes)}, over its limit of ${formatBytes(allowedBytes(limitMiB, null))}`
    if (!pause) await this.pause(id, { by: 'limit', reason })
  }
}
