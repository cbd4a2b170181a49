import { create } from 'zustand'
import { bytesInRam, type HostMemory, type MemoryReport } from '../../../shared/memory'
import { isContainer } from '../../../shared/node-formats'
import { isRecent } from '../../../shared/recency'
import { LOCAL_HOST } from '../../../shared/session'
import { useDetail } from '../../canvas/detail'
import { tundra } from '../../state/bridge'
import { shownNodes } from '../../state/layout'
import { useMemory } from '../../state/memory'
import { useSelection } from '../../state/selection'
import { hasProcess, useSessions } from '../../state/sessions'
import { useGlobalSettings } from '../../state/settings'

const KEPT_SAMPLES = 60
/** Each change of the sparkline costs a frame, which an idle app should rarely draw. */
const SPARKLINE_INTERVAL_MS = 10_000
/** A change smaller than this share of the machine's memory is not shown, which also saves a frame. */
const SMALLEST_SHOWN_CHANGE = 0.001
const SIZES_MAX_AGE_MS = 30_000
const SIZES_MAX_AGE_ON_ZOOM_MS = 3000

/** The machine's memory. `latest` is `null` when it could not be read. */
export const useHostMemory = create<{ latest: HostMemory | null; usedShares: number[] }>(() => ({
  latest: null,
  usedShares: [],
}))

let measuredAt = 0
let sparklineUpdatedAt = 0

export async function measureLocally(): Promise<MemoryReport> {
  measuredAt = Date.now()
  const report = await tundra.sessionMemory.measure()
  const sessions = report.ok ? report.sessions : []
  useMemory.setState({ sizes: Object.fromEntries(sessions.map((use) => [use.id, bytesInRam(use)])) })
  return report
}

/** Measuring every process is not free, so it is done only while the canvas shows sizes. */
function showsSizes(): boolean {
  const { detail, isWindowVisible } = useDetail.getState()
  return (
    isWindowVisible &&
    (detail === 'card' ||
      useGlobalSettings.getState().showSidebar ||
      useSelection.getState().showsHeat ||
      shownNodes().some(isContainer))
  )
}

/** Whether the sidebar lists a terminal that has started since the last measuring. */
function sidebarLacksSize(): boolean {
  if (!useGlobalSettings.getState().showSidebar) return false
  const { sizes } = useMemory.getState()
  return Object.values(useSessions.getState().byId).some(
    (session) => session.host === LOCAL_HOST && hasProcess(session) && !(session.id in sizes),
  )
}

function differsVisibly(sample: HostMemory | null): boolean {
  const { latest } = useHostMemory.getState()
  if (!sample || !latest || sample.pressure !== latest.pressure || sample.totalBytes !== latest.totalBytes)
    return true
  return Math.abs(sample.availableBytes - latest.availableBytes) > sample.totalBytes * SMALLEST_SHOWN_CHANGE
}

export function followHostMemory(): void {
  tundra.sessionMemory.onSample((latest) => {
    if (differsVisibly(latest)) useHostMemory.setState({ latest })
    if (!latest || isRecent(sparklineUpdatedAt, SPARKLINE_INTERVAL_MS)) return
    sparklineUpdatedAt = Date.now()
    const share = 1 - latest.availableBytes / latest.totalBytes
    useHostMemory.setState(({ usedShares }) => ({ usedShares: [...usedShares, share].slice(-KEPT_SAMPLES) }))
  })
}

export function followMemory(): void {
  followHostMemory()
  const measureIfOlder = (ms: number): void => {
    if (isRecent(measuredAt, ms) || !showsSizes()) return
    measuredAt = Date.now()
    void tundra.sessionMemory.sizes().then((sizes) => useMemory.setState({ sizes }))
  }
  tundra.sessionMemory.onSample(() =>
    measureIfOlder(sidebarLacksSize() ? SIZES_MAX_AGE_ON_ZOOM_MS : SIZES_MAX_AGE_MS),
  )
  useDetail.subscribe(
    (now, before) => now.detail !== before.detail && measureIfOlder(SIZES_MAX_AGE_ON_ZOOM_MS),
  )
  useGlobalSettings.subscribe((now, before) => now.showSidebar !== before.showSidebar && measureIfOlder(0))
  useSelection.subscribe((now, before) => now.showsHeat !== before.showsHeat && measureIfOlder(0))
}
