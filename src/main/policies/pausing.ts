// The policies that pause and resume: who is to blame, when to stop it, and when to let it go on.
import type { Pause } from '../../core/model/session'
import { CRITICAL_BELOW } from '../../core/memory/pressure'
import { duration } from '../../shared/duration'
import { formatBytes, type HostMemory, type SizeSample } from '../../shared/memory'
import type { SessionId } from '../../shared/session'
import { gradualGrowthOf, GROWTH_WINDOW_MS, growthOf, riseSince, since, sustainedRate } from './growth'
import { minutes } from './policy'

const MIB = 2 ** 20

// Each of these is a share of the host's memory.
/** The pause comes before memory is critical, so that it is usually all that is needed. */
const PAUSE_BELOW = 0.075
/** A pause is in time for growth of this much a second. Faster growth is left to the kernel's kill order. */
export const FASTEST_GROWTH = 0.1
/** The pause comes earlier by what one second of growth takes, so never with more room than this. */
export const EARLIEST_PAUSE = PAUSE_BELOW + FASTEST_GROWTH
/** A session that has grown by less is steady. */
const LEAST_GROWTH = 0.02
/** Whoever took this last part of the room is growing now. */
const LAST_ROOM = 0.05
/** While room goes more slowly than this a second, there is time to try the cheaper steps first. */
const SLOW_LOSS = 0.01
/** A pause lifts when the room is `more` than it was then, and at least `least`. `most` is always enough. */
const LIFT = { more: 0.1, least: 0.2, most: 0.3 }

const LOSS_SPAN_MS = 500
const SHORTEST_LOOK_BACK_MS = 400
/** A session that was paused may grow for this long yet, while its processes are being stopped. */
const STOPPING_MS = 2000

/** What these policies know of a local session. */
export interface GrowthFacts {
  id: SessionId
  /** False if it is pinned, if pausing is turned off, or if pausing it has just failed. */
  mayBePaused: boolean
  pause: Pick<Pause, 'by' | 'at' | 'availableBytes'> | null
  resumedAt: number | null
  sizes: SizeSample[]
}

/** What these policies know of the machine. */
export interface Room {
  host: HostMemory
  /** How much of its memory has been in use. */
  used: SizeSample[]
  /** A healthy Mac has little available, so there the figure counts only once the kernel reports pressure. */
  isMac: boolean
  /** Steps that cost the user less than a pause are being taken. */
  isRelieving: boolean
}

/** Whether a runaway could be about to use up the rest, given this share of memory as the threshold. */
export const isBelow = ({ host, isMac }: Pick<Room, 'host' | 'isMac'>, share: number): boolean =>
  host.pressure !== 'normal' || (!isMac && host.availableBytes < host.totalBytes * share)

const leastGrowth = ({ totalBytes, pressure }: HostMemory): number =>
  Math.min(totalBytes * LEAST_GROWTH, pressure === 'critical' ? 100 * MIB : Infinity)

/** The later half of the time in which the last of the room went. A jump at the start of that time is left out. */
function lookBackMs({ host, used }: Room, now: number): number {
  const roomier = host.totalBytes * (1 - LAST_ROOM) - host.availableBytes
  const wentFrom = used[used.findLastIndex(({ bytes }) => bytes <= roomier) + 1]?.at ?? now
  return Math.min(GROWTH_WINDOW_MS, Math.max(SHORTEST_LOOK_BACK_MS, (now - wentFrom) / 2))
}

function firstPausedForPressure(sessions: GrowthFacts[]): GrowthFacts | undefined {
  const paused = sessions.filter(({ pause }) => pause?.by === 'pressure')
  return paused.toSorted((a, b) => (a.pause?.at ?? 0) - (b.pause?.at ?? 0))[0]
}

function mostFirst(
  sessions: GrowthFacts[],
  least: number,
  of: (session: GrowthFacts) => number,
): GrowthFacts[] {
  const measured = sessions.map((session) => ({ session, bytes: of(session) }))
  const large = measured.filter(({ bytes }) => bytes >= least)
  return large.sort((a, b) => b.bytes - a.bytes).map(({ session }) => session)
}

/** The sessions that are growing now. The one that has grown most in the last minutes is first. */
function growing(sessions: GrowthFacts[], room: Room, now: number): GrowthFacts[] {
  // Once one session is paused, another answers only for what it has taken since.
  const from = Math.max(now - lookBackMs(room, now), firstPausedForPressure(sessions)?.pause?.at ?? 0)
  const risen = mostFirst(sessions, leastGrowth(room.host), ({ sizes, pause, resumedAt }) => {
    const rise = riseSince(sizes, Math.max(from, resumedAt ?? 0, pause ? pause.at + STOPPING_MS : 0), now)
    // Earlier growth counts only as far as it goes on, or a server that has just started would take the blame.
    return rise && Math.min(growthOf(sizes, now).bytes, 4 * rise)
  })
  // A jump that was noticed late looks as if it had only just happened, so it is overlooked beside growth that goes on.
  const rates = risen.map(({ sizes }) => sustainedRate(sizes))
  const goesOn = risen.filter((_, at) => rates[at]! > Math.max(...rates) / 4)
  return goesOn.length > 0 ? goesOn : risen
}

/** `null` if no session has been growing. */
export function toBlame(sessions: GrowthFacts[], room: Room, now: number): GrowthFacts | null {
  return (
    firstPausedForPressure(sessions) ??
    growing(sessions, room, now)[0] ??
    mostFirst(sessions, leastGrowth(room.host), ({ sizes }) => gradualGrowthOf(sizes, now))[0] ??
    null
  )
}

function isRunningOut(sessions: GrowthFacts[], room: Room, now: number): boolean {
  const { host, used, isRelieving } = room
  if (host.pressure === 'critical') return true
  if (!isBelow(room, EARLIEST_PAUSE)) return false
  const usedBytes = host.totalBytes - host.availableBytes
  const usedBefore = since(used, now - LOSS_SPAN_MS)[0]?.bytes ?? usedBytes
  const loss = Math.max(0, ((usedBytes - usedBefore) / LOSS_SPAN_MS) * 1000)
  const growth = sessions.reduce((sum, { sizes, pause }) => sum + (pause ? 0 : sustainedRate(sizes)), 0)
  // A fork looks like growth and takes no room, so the host's own loss must bear the sessions' rate out.
  const rate = Math.min(growth, loss, host.totalBytes * FASTEST_GROWTH)
  const line = isRelieving && loss < host.totalBytes * SLOW_LOSS ? CRITICAL_BELOW : PAUSE_BELOW
  return host.availableBytes - rate < host.totalBytes * line
}

export interface PauseStep {
  id: SessionId
  reason: string
}

/** The session to pause now, if any. One that is paused and still growing is paused again, to catch what was missed. */
export function nextPause(sessions: GrowthFacts[], room: Room, now: number): PauseStep | null {
  if (!isRunningOut(sessions, room, now)) return null
  // At the very end, one that has stopped growing for the moment is paused too, before anything is ended.
  const blamed = room.host.pressure === 'critical' ? toBlame(sessions, room, now) : null
  const isUntried = blamed && !blamed.pause && now - (blamed.resumedAt ?? -Infinity) > GROWTH_WINDOW_MS
  const session = [...growing(sessions, room, now), ...(isUntried ? [blamed] : [])].find(
    ({ mayBePaused }) => mayBePaused,
  )
  if (!session) return null
  const { bytes, ms } = growthOf(session.sizes, now)
  const left = formatBytes(room.host.availableBytes)
  const reason = `it grew by ${formatBytes(bytes)} in ${duration(Math.max(ms, 1000))}, with ${left} of memory left`
  return { id: session.id, reason }
}

/** How much more room a pause for pressure waits for. With only as much as it left, it would come straight back. */
export function bytesMissing(
  pause: GrowthFacts['pause'],
  { host, isMac }: Pick<Room, 'host' | 'isMac'>,
): number {
  if (pause?.by !== 'pressure' || isMac) return 0
  const wanted = (pause.availableBytes ?? 0) / host.totalBytes + LIFT.more
  return Math.max(
    0,
    host.totalBytes * Math.min(LIFT.most, Math.max(LIFT.least, wanted)) - host.availableBytes,
  )
}

export const hasRoomAgain = (pause: GrowthFacts['pause'], room: Pick<Room, 'host' | 'isMac'>): boolean =>
  pause?.by === 'pressure' && room.host.pressure === 'normal' && bytesMissing(pause, room) === 0

/** How long the room must last before a pause lifts. A session that keeps using it up waits longer each time. */
export const liftDelayMs = (earlierLifts: number): number => Math.min(5000 * 4 ** earlierLifts, minutes(10))

/**
 * The size above which a session is paused by its own limit. `pausedAtBytes` is its size when that limit last
 * paused it. A resume buys a tenth of the limit more, or neither Resume nor Ctrl-C would be of any use.
 */
export function allowedBytes(limitMiB: number, pausedAtBytes: number | null): number {
  const limit = limitMiB * MIB
  return pausedAtBytes === null ? limit : Math.max(limit, pausedAtBytes + limit / 10)
}
