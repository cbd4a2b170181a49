const WINDOW_MS = 5 * 60_000
const SHORTEST_SPAN_MS = 10_000
const MIB = 2 ** 20
const FAST_BYTES_PER_MINUTE = 50 * MIB
const LEAST_GROWTH_BYTES = 100 * MIB

export interface SizeSample {
  at: number
  bytes: number
}

export function addSample(samples: SizeSample[], sample: SizeSample): SizeSample[] {
  return [...samples.filter(({ at }) => sample.at - at <= WINDOW_MS), sample]
}

/** Bytes a minute, if that is fast and still going on. One jump, as when a program starts, is not growth. */
export function fastGrowth(samples: SizeSample[]): number | null {
  const [first] = samples
  const last = samples.at(-1)
  const middle = first && last && samples.find(({ at }) => at >= (first.at + last.at) / 2)
  if (!first || !middle || !last || last.at - first.at < SHORTEST_SPAN_MS) return null
  const growth = last.bytes - first.bytes
  const rate = (growth / (last.at - first.at)) * 60_000
  const isSteady = Math.min(middle.bytes - first.bytes, last.bytes - middle.bytes) >= growth / 10
  return isSteady && growth >= LEAST_GROWTH_BYTES && rate >= FAST_BYTES_PER_MINUTE ? rate : null
}
