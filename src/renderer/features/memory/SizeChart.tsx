import type { ReactNode } from 'react'
import { formatBytes, HISTORY_MS, type SizeSample } from '../../../shared/memory'

const SIZE = { width: 64, height: 20 }
/** The top of the chart stands for at least this much, so that a shell's few megabytes lie flat at the bottom. */
const LEAST_TOP_BYTES = 64 * 2 ** 20

/** A session's memory over the last ten minutes, from zero up. Time that was not measured stays empty. */
export function SizeChart({ samples }: { samples: SizeSample[] }): ReactNode {
  const last = samples.at(-1)
  if (!last) return null
  const sizes = samples.map(({ bytes }) => bytes)
  const [least, most] = [Math.min(...sizes), Math.max(...sizes)]
  const xOf = (at: number): number => Math.max(0, 1 - (last.at - at) / HISTORY_MS) * (SIZE.width - 2)
  const yOf = (bytes: number): number => 2 + (1 - bytes / Math.max(most, LEAST_TOP_BYTES)) * (SIZE.height - 4)
  const line = samples.map(({ at, bytes }) => `${xOf(at).toFixed(1)},${yOf(bytes).toFixed(1)}`).join(' ')
  const [left, right, floor] = [xOf(samples[0]!.at), xOf(last.at), yOf(0)]
  const label = `Last ten minutes: between ${formatBytes(least)} and ${formatBytes(most)}`
  return (
    <svg className="size-chart" {...SIZE} role="img" aria-label={label}>
      <title>{label}</title>
      <line x2={right} y1={floor} y2={floor} />
      <polygon points={`${left},${floor} ${line} ${right},${floor}`} />
      <polyline points={line} />
      <circle cx={right} cy={yOf(last.bytes)} r={1.5} />
    </svg>
  )
}
