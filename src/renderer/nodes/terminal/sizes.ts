import { create } from 'zustand'
import type { SessionId, TerminalSize } from '../../../shared/session'
import { tundra } from '../../state/bridge'
import { useCamera } from '../../state/camera'
import { clamp, type Size } from '../../state/geometry'
import { shownNodes, useLayout } from '../../state/layout'
import { useSelection } from '../../state/selection'
import { sessionOf } from '../../state/sessions'
import { useSettings } from '../../state/settings'
import { attempt } from '../../ui/notices'

/** What surrounds the cells in a terminal's node. terminal.css has the same figures. */
export const FRAME = { title: 30, left: 10, right: 14, top: 6, bottom: 6 }
const AROUND = { width: FRAME.left + FRAME.right, height: FRAME.title + FRAME.top + FRAME.bottom }
const BUNDLED = '"JetBrains Mono Variable"'

export interface Font {
  family: string
  size: number
  cell: Size
}

export const useFont = create<Font>(() => ({ family: BUNDLED, size: 13, cell: { width: 7.8, height: 17 } }))

/** Measures as xterm does, so that a terminal's size is known before, and without, an xterm. */
function measureFont(): void {
  const { fontFamily, fontSize: size } = useSettings.getState()
  const chosen = fontFamily === 'JetBrains Mono' ? [] : [`"${fontFamily.replace(/[^\p{L}\p{N} ._-]/gu, '')}"`]
  const family = [...chosen, BUNDLED, 'monospace'].join(', ')
  const context = new OffscreenCanvas(1, 1).getContext('2d')!
  context.font = `${size}px ${family}`
  const { width, fontBoundingBoxAscent, fontBoundingBoxDescent } = context.measureText('W')
  const height =
    Math.ceil((fontBoundingBoxAscent + fontBoundingBoxDescent) * devicePixelRatio) / devicePixelRatio
  useFont.setState({ family, size, cell: { width, height } })
}

/** Rows are whole device pixels, so their height differs between displays. */
function measureOnEachDisplay(): void {
  measureFont()
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener('change', measureOnEachDisplay, {
    once: true,
  })
}

export async function followFont(): Promise<void> {
  // xterm measures each character only once, so all of the font's files must be loaded before the first is
  // drawn.
  const faces = [...document.fonts].filter(({ family }) => family.includes('JetBrains'))
  await Promise.all([...faces.map((face) => face.load()), document.fonts.load('12px "Inter Variable"')])
  measureOnEachDisplay()
  useSettings.subscribe((now, before) => {
    if (now.fontFamily !== before.fontFamily || now.fontSize !== before.fontSize) measureFont()
  })
}

export function cellsIn({ width, height }: Size): TerminalSize {
  const { cell } = useFont.getState()
  return {
    cols: clamp(Math.floor((width - AROUND.width) / cell.width), 2, 1000),
    rows: clamp(Math.floor((height - AROUND.height) / cell.height), 2, 500),
  }
}

export function boxFor({ cols, rows }: TerminalSize): Size {
  const { cell } = useFont.getState()
  // The extra pixel keeps rounding from costing a column or a row.
  return {
    width: Math.ceil(cols * cell.width) + AROUND.width + 1,
    height: Math.ceil(rows * cell.height) + AROUND.height + 1,
  }
}

/**
 * Programs redraw everything on each resize, so a session is resized only when its node has been still for
 * this long.
 */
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
      const size = cellsIn(
        useSelection.getState().maximized === node.id ? useCamera.getState().viewport : node,
      )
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
  useSelection.subscribe((now, before) => now.maximized !== before.maximized && resizeSoon())
  useCamera.subscribe((now, before) => now.viewport !== before.viewport && resizeSoon())
  resizeSoon()
}
