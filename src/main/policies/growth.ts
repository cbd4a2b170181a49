// How a size has changed over the last ten minutes. A list of samples is oldest first.
import { HISTORY_MS, type SizeSample } from '../../shared/memory'

const MIB = 2 ** 20
/** Samples older than this are thinned out to one for each `OLD_STEP_MS`. */
const DETAILED_MS = 10_000
const OLD_STEP_MS = 2000
/** What "in the last minutes" means when growth is judged. */
export const GROWTH_WINDOW_MS = 5 * 60_000
/** A rise that is over within this long is a jump, as when a program starts. */
const JUMP_MS = 3000

/** Keeps the first sample, and the last of each step of time. */
export function thinOut(samples: SizeSample[], stepMs: number, before = Infinity): SizeSample[] {
  const stepOf = (sample: SizeSample | undefined): number => Math.floor((sample?.at ?? Infinity) / stepMs)
  return samples.filter(
    (sample, at) => at === 0 || sample.at >= before || stepOf(sample) !== stepOf(samples[at + 1]),
  )
}

/** The samples from a moment on, starting with the one that was current then. */
export function since(samples: SizeSample[], moment: number): SizeSample[] {
  const start = samples.findLastIndex(({ at }) => at <= moment)
  return samples.slice(Math.max(0, start))
}

export function addSample(samples: SizeSample[], sample: SizeSample): SizeSample[] {
  // Samples from the future are left by a clock that was set back.
  const kept = since(samples, sample.at - HISTORY_MS).filter(({ at }) => at <= sample.at)
  // Most sessions never change, and the two ends of a flat stretch say all there is to say about it.
  if (kept.at(-1)?.bytes === sample.bytes && kept.at(-2)?.bytes === sample.bytes) kept.pop()
  return thinOut([...kept, sample], OLD_STEP_MS, sample.at - DETAILED_MS)
}

export interface Growth {
  bytes: number
  ms: number
}

/** How far it has risen from its lowest point in the last minutes, and how long that took. */
export function growthOf(samples: SizeSample[], now: number): Growth {
  const recent = since(samples, now - GROWTH_WINDOW_MS)
  const last = recent.at(-1)
  if (!last) return { bytes: 0, ms: 0 }
  const lowest = Math.min(...recent.map(({ bytes }) => bytes))
  const bytes = last.bytes - lowest
  const start = recent.findLast((sample) => sample.bytes <= lowest + bytes / 20) ?? last
  return { bytes, ms: Math.min(GROWTH_WINDOW_MS, last.at - start.at) }
}

/** Its growth in the last minutes, without its largest jump. */
export function gradualGrowthOf(samples: SizeSample[], now: number): number {
  const recent = since(samples, now - GROWTH_WINDOW_MS)
  let start = 0
  const jumps = recent.map((sample) => {
    while ((recent[start + 1]?.at ?? Infinity) <= sample.at - JUMP_MS) start++
    return sample.bytes - recent[start]!.bytes
  })
  return Math.max(0, growthOf(samples, now).bytes - Math.max(0, ...jumps))
}

/**
 * How much it has risen since a moment. That is measured from its peak in an equal time before the moment, so
 * a heap that only goes up and down between collections has not risen.
 */
export function riseSince(samples: SizeSample[], moment: number, now: number): number {
  const [first, ...rest] = since(samples, moment - Math.max(0, now - moment))
  if (!first) return 0
  const peak = Math.max(first.bytes, ...rest.filter(({ at }) => at <= moment).map(({ bytes }) => bytes))
  return Math.max(0, (rest.at(-1) ?? first).bytes - peak)
}

/** The slowest of its last three rises, each at least `spanMs` long, in bytes a second. */
function slowestRise(samples: SizeSample[], spanMs: number): number {
  let [end, slowest] = [samples.at(-1), Infinity]
  for (let count = 0; count < 3; count++) {
    const until = (end?.at ?? 0) - spanMs
    const start = samples.findLast(({ at }) => at <= until)
    if (!start || !end) return 0
    slowest = Math.min(slowest, ((end.bytes - start.bytes) / (end.at - start.at)) * 1000)
    end = start
  }
  return Math.max(0, slowest)
}

/** Bytes a second, whether it grows smoothly or in steps. One jump has no such rate. */
export const sustainedRate = (samples: SizeSample[]): number =>
  Math.max(slowestRise(samples, 180), slowestRise(samples, 800))

const FLAGGED = { shortestMs: 10_000, leastBytes: 100 * MIB, leastBytesPerMinute: 50 * MIB }

/** Bytes a minute, if that is fast enough to flag in the panel and is still going on. */
export function fastGrowth(samples: SizeSample[], now: number): number | null {
  const { bytes, ms } = growthOf(samples, now)
  if (ms < FLAGGED.shortestMs || bytes < FLAGGED.leastBytes) return null
  const rate = (bytes / ms) * 60_000
  const lately = riseSince(samples, now - ms / 2, now)
  const isStillGoing = Math.min(lately, gradualGrowthOf(samples, now)) >= bytes / 10
  return isStillGoing && rate >= FLAGGED.leastBytesPerMinute ? rate : null
}
