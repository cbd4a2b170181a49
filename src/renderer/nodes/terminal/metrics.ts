import { create } from 'zustand'
import type { TerminalSize } from '../../../shared/session'
import { clamp, type Size } from '../../state/geometry'
import { useSettings } from '../../state/settings'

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
  // xterm measures each character once, so every script's file must be there before the first is drawn.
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
