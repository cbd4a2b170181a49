import { MemoryStick, TriangleAlert } from 'lucide-react'
import type { ComponentProps, ReactNode } from 'react'
import { formatBytes } from '../../../shared/memory'
import { runCommand } from '../../state/commands'
import { useHostMemory } from './measuring'

const SPARK = { width: 44, height: 14 }
/** The least range that the sparkline spans, so that noise looks flat. */
const LEAST_RANGE = 0.05
const PRESSURE_WORDS = { normal: '', warning: 'Low', critical: 'Critical' }

function Sparkline({ shares }: { shares: number[] }): ReactNode {
  const [least, most] = [Math.min(...shares), Math.max(...shares)]
  const y = (share: number): number =>
    SPARK.height / 2 -
    ((share - (least + most) / 2) / Math.max(most - least, LEAST_RANGE)) * (SPARK.height - 2)
  const points = (shares.length === 1 ? [...shares, ...shares] : shares).map(
    (share, at, all) => `${(at / (all.length - 1)) * SPARK.width},${y(share).toFixed(1)}`,
  )
  return (
    <svg className="sparkline" {...SPARK} aria-hidden>
      <polyline points={points.join(' ')} />
    </svg>
  )
}

export function RamPill(props: ComponentProps<'button'>): ReactNode {
  const { latest, usedShares } = useHostMemory()
  const figures = latest
    ? `${formatBytes(latest.totalBytes - latest.availableBytes)} of ${formatBytes(latest.totalBytes)}`
    : 'Could not measure'
  const word = PRESSURE_WORDS[latest?.pressure ?? 'normal']
  const Icon = word ? TriangleAlert : MemoryStick
  return (
    <button
      className="ram-pill"
      data-pressure={latest?.pressure}
      aria-haspopup="dialog"
      aria-label={`Memory: ${figures}${word && `, ${word.toLowerCase()}`}`}
      onClick={() => runCommand('memory')}
      {...props}
    >
      <Icon aria-hidden />
      {word && <strong>{word}</strong>}
      <span className="figure">{figures}</span>
      {latest && <Sparkline shares={usedShares} />}
    </button>
  )
}
