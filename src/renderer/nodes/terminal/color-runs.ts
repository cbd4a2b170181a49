import { extendedColor } from '../../../shared/schemes'
import { type Cell, cellsOf, isAscii } from '../../../shared/widths'
import { hasSymbol } from './symbols'

/** A palette index, a CSS colour, or `null` for the default. */
export type CellColor = number | string | null

export interface Run {
  row: number
  column: number
  columns: number
  text: string
  foreground: CellColor
  background: CellColor
  isInverse: boolean
}

type CellStyle = Pick<Run, 'foreground' | 'background' | 'isInverse'>
const PLAIN: CellStyle = { foreground: null, background: null, isInverse: false }

const SEQUENCE =
  /\x1b\[([\d;:]*)m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\([0B]|[\t\x0e\x0f]|([^\t\x1b\x0e\x0f]+)/g
const TAB_COLUMNS = 8
/** What the letters from `j` to `x` stand for while a program draws lines. */
const LINES = '┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│'

const asLines = (text: string): string =>
  text.replace(/[j-x]/g, (letter) => LINES[letter.charCodeAt(0) - 0x6a]!)

/** A font's wide characters and symbols do not have the width of their cells, so each is drawn at its own place. */
function piecesOf(text: string): Cell[] {
  if (isAscii(text)) return [{ text, columns: text.length }]
  const pieces: Cell[] = []
  let narrow: Cell | undefined
  for (const cell of cellsOf(text)) {
    const isNarrow = cell.columns < 2 && !hasSymbol(cell.text)
    if (narrow && isNarrow)
      Object.assign(narrow, { text: narrow.text + cell.text, columns: narrow.columns + cell.columns })
    else {
      pieces.push(cell)
      narrow = isNarrow ? cell : undefined
    }
  }
  return pieces
}

const indexed = (index: number): CellColor => (index < 16 ? index : `rgb(${extendedColor(index).join(' ')})`)

function changeStyle(from: CellStyle, parameters: string): CellStyle {
  const codes = parameters.split(';').map((code) => parseInt(code) || 0)
  let style = { ...from }
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    const side = (code >= 40 && code < 50) || code >= 100 ? 'background' : 'foreground'
    if (code === 0) style = { ...PLAIN }
    else if (code === 7 || code === 27) style.isInverse = code === 7
    else if (code === 38 || code === 48 || code === 58) {
      const color = codes.shift() === 5 ? indexed(codes.shift() ?? 0) : `rgb(${codes.splice(0, 3).join(' ')})`
      if (code !== 58) style[side] = color
    } else if (code >= 30 && code < 50) style[side] = code % 10 === 9 ? null : code % 10
    else if (code >= 90 && code < 108) style[side] = 8 + (code % 10)
  }
  return style
}

/** Black or plain text on a colour. It is drawn in the terminal's background colour, as in a live terminal. */
export const isBadge = ({ foreground, background, isInverse }: CellStyle): boolean =>
  !isInverse && !foreground && typeof background === 'number' && background >= 1 && background <= 6

/** Splits captured rows into stretches of one colour, with each symbol apart. Close enough for a picture: other styles are dropped. */
export function colorRuns(rows: string[]): Run[] {
  const runs: Run[] = []
  let style = PLAIN
  let drawsLines = false
  for (const [row, captured] of rows.entries()) {
    let column = 0
    for (const [sequence, parameters, text] of captured.matchAll(SEQUENCE)) {
      if (parameters !== undefined) style = changeStyle(style, parameters)
      if (sequence === '\x0e' || sequence === '\x1b(0') drawsLines = true
      if (sequence === '\x0f' || sequence === '\x1b(B') drawsLines = false
      if (sequence === '\t') column += TAB_COLUMNS - (column % TAB_COLUMNS)
      if (!text) continue
      for (const piece of piecesOf(drawsLines ? asLines(text) : text)) {
        runs.push({ row, column, ...piece, ...style })
        column += piece.columns
      }
    }
  }
  return runs
}
