import { clamp, type Size } from './geometry'
import type { TerminalSize } from './session'

/** What surrounds the cells in a terminal's node. terminal.css has the same figures. */
export const FRAME = { title: 30, left: 10, right: 14, top: 6, bottom: 6 }
const AROUND = { width: FRAME.left + FRAME.right, height: FRAME.title + FRAME.top + FRAME.bottom }

/** The size of one character of the bundled font, from that font's own proportions. */
export const bundledFontCell = (fontSize: number, lineHeight = 1): Size => ({
  width: fontSize * 0.6,
  height: Math.floor((Math.round(fontSize * 1.02) + Math.round(fontSize * 0.3)) * lineHeight),
})

/** How many columns and rows fit in a terminal's node, when one character takes `cell`. */
export function cellsIn({ width, height }: Size, cell: Size): TerminalSize {
  return {
    cols: clamp(Math.floor((width - AROUND.width) / cell.width), 2, 1000),
    rows: clamp(Math.floor((height - AROUND.height) / cell.height), 2, 500),
  }
}

/** The size of the node that holds exactly these columns and rows. */
export function boxFor({ cols, rows }: TerminalSize, cell: Size): Size {
  // The extra pixel keeps rounding from costing a column or a row.
  return {
    width: Math.ceil(cols * cell.width) + AROUND.width + 1,
    height: Math.ceil(rows * cell.height) + AROUND.height + 1,
  }
}
