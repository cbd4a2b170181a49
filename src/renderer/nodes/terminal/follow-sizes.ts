import type { SessionId } from '../../../shared/session'
import { tundra } from '../../state/bridge'
import { useCamera } from '../../state/camera'
import { shownNodes, useLayout } from '../../state/layout'
import { useView } from '../../state/selection'
import { sessionOf } from '../../state/sessions'
import { attempt } from '../../ui/notices'
import { cellsIn, useFont } from './metrics'

/** Programs redraw everything on each resize, so a run of changes ends in one. */
const SETTLE_MS = 100

/** Resizes each session to its node, once a drag is over. Zooming never does. */
export function followSizes(): void {
  const requested = new Map<SessionId, string>()
  let timer: number | undefined

  const resizeAll = (): void => {
    if (useLayout.getState().gesture) return
    for (const node of shownNodes()) {
      const session = node.kind === 'terminal' && sessionOf(node.id)
      if (!session) continue
      const size = cellsIn(useView.getState().maximized === node.id ? useCamera.getState().viewport : node)
      const wanted = `${size.cols}x${size.rows}`
      const current = requested.get(node.id) ?? `${session.cols}x${session.rows}`
      if (wanted === current) continue
      requested.set(node.id, wanted)
      attempt('The terminal could not be resized', () =>
        tundra.terminal.resize(node.id, size).finally(() => requested.delete(node.id)),
      )
    }
  }
  const resizeSoon = (): void => {
    clearTimeout(timer)
    timer = window.setTimeout(resizeAll, SETTLE_MS)
  }
  useLayout.subscribe(resizeSoon)
  useFont.subscribe(resizeSoon)
  useView.subscribe((now, before) => now.maximized !== before.maximized && resizeSoon())
  useCamera.subscribe((now, before) => now.viewport !== before.viewport && resizeSoon())
  resizeSoon()
}
