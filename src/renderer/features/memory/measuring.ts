import { create } from 'zustand'
import type { HostMemory, MemoryReport } from '../../../shared/memory'
import { isContainer } from '../../../shared/node-formats'
import { isRecent } from '../../../shared/recency'
import { useDetail } from '../../canvas/detail'
import { tundra } from '../../state/bridge'
import { shownNodes } from '../../state/layout'
import { useMemory } from '../../state/memory'
import { useView } from '../../state/selection'

const KEPT_SAMPLES = 60
/** Each change of the sparkline costs a frame, which an idle app should rarely draw. */
const SPARK_MS = 10_000
/** Nor is one drawn for a change smaller than this share of the machine's memory. */
const JITTER = 0.001
const SIZES_MS = 30_000
const ON_ZOOM_MS = 3000

/** The machine's memory. `latest` is `null` when it could not be read. */
export const useHostMemory = create<{ latest: HostMemory | null; usedShares: number[] }>(() => ({
  latest: null,
  usedShares: [],
}))

let measuredAt = 0
let sparkedAt = 0

export async function measureLocally(): Promise<MemoryReport> {
  measuredAt = Date.now()
  const report = await tundra.sessionMemory.measure()
  const sessions = report.ok ? report.sessions : []
  useMemory.setState({ sizes: Object.fromEntries(sessions.map(({ id, memoryBytes }) => [id, memoryBytes])) })
  return report
}

/** Measuring every process is not free, so it is done only while the canvas shows sizes. */
function showsSizes(): boolean {
  const { detail, isWindowVisible } = useDetail.getState()
  return (
    isWindowVisible && (detail === 'card' || useView.getState().showsHeat || shownNodes().some(isContainer))
  )
}

function isNews(sample: HostMemory | null): boolean {
  const { latest } = useHostMemory.getState()
  if (!sample || !latest || sample.pressure !== latest.pressure || sample.totalBytes !== latest.totalBytes)
    return true
  return Math.abs(sample.availableBytes - latest.availableBytes) > sample.totalBytes * JITTER
}

export function followMemory(): void {
  const measureIfOlder = (ms: number): void => {
    if (isRecent(measuredAt, ms) || !showsSizes()) return
    measuredAt = Date.now()
    void tundra.sessionMemory.sizes().then((sizes) => useMemory.setState({ sizes }))
  }
  tundra.sessionMemory.onSample((latest) => {
    if (isNews(latest)) useHostMemory.setState({ latest })
    if (latest && !isRecent(sparkedAt, SPARK_MS)) {
      sparkedAt = Date.now()
      const share = 1 - latest.availableBytes / latest.totalBytes
      useHostMemory.setState(({ usedShares }) => ({
        usedShares: [...usedShares, share].slice(-KEPT_SAMPLES),
      }))
    }
    measureIfOlder(SIZES_MS)
  })
  useDetail.subscribe((now, before) => now.detail !== before.detail && measureIfOlder(ON_ZOOM_MS))
  useView.subscribe((now, before) => now.showsHeat !== before.showsHeat && measureIfOlder(0))
}
