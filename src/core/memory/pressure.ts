import type { Pressure } from '../../shared/memory'

/** Fractions of the total that are still available. */
export const WARNING_BELOW = 0.1
export const CRITICAL_BELOW = 0.05

/** Percent of the last ten seconds that tasks spent stalled on memory. */
const STALL_WARNING_PERCENT = 10
const STALL_CRITICAL_PERCENT = 20

export interface Capacity {
  totalBytes: number
  availableBytes: number
}

/** Linux's pressure stall information: some tasks were stalled, or all of them were. */
export interface Stalls {
  some: number
  full: number
}

export function parseStalls(text: string): Stalls {
  const average = (kind: string): number =>
    Number(new RegExp(`^${kind} avg10=(\\d{1,3}(?:\\.\\d+)?)\\b`, 'm').exec(text)?.[1] ?? 0)
  return { some: average('some'), full: average('full') }
}

/**
 * Stalls only double the thresholds. Alone they prove nothing: a container that thrashes within
 * its own limit raises them on a host with memory to spare.
 */
export function decidePressure({ totalBytes, availableBytes }: Capacity, stalls: Stalls): Pressure {
  const left = availableBytes / totalBytes
  if (left < CRITICAL_BELOW * (stalls.full >= STALL_CRITICAL_PERCENT ? 2 : 1)) return 'critical'
  if (left < WARNING_BELOW * (stalls.some >= STALL_WARNING_PERCENT ? 2 : 1)) return 'warning'
  return 'normal'
}
