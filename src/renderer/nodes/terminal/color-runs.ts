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
  /\x1b\[([\d;:]*)m|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\([0B]|[\x0e\x0f]|([^\x1b\x0e\x0f]+)/g
const WIDE =
  /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}\u3000-\u303f\uff01-\uff60]/gu

function indexed(index: number): CellColor {
  if (index < 16) return index
  const level = (step: number): number => (step === 0 ? 0 : 55 + step * 40)
  const cube = [36, 6, 1].map((divisor) => level(Math.floor((index - 16) / divisor) % 6))
  return `rgb(${(index >= 232 ? Array<number>(3).fill(8 + (index - 232) * 10) : cube).join(' ')})`
}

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

/** Splits captured rows into stretches of one colour. Close enough for a picture: other styles are dropped. */
export function colorRuns(rows: string[]): Run[] {
  const runs: Run[] = []
  let style = PLAIN
  for (const [row, captured] of rows.entries()) {
    let column = 0
    for (const [, parameters, text] of captured.matchAll(SEQUENCE)) {
      if (parameters !== undefined) style = changeStyle(style, parameters)
      if (!text) continue
      const columns = Array.from(text).length + (text.match(WIDE)?.length ?? 0)
      runs.push({ row, column, columns, text, ...style })
      column += columns
    }
  }
  return runs
}
