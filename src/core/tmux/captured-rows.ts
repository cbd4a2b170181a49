// Reads the rows that `capture-pane` prints, and writes them so that a terminal holds the same cells again.
import { cellsOf, columnsOf } from '../../shared/widths'

export interface Row {
  /** With its colours and links. The pen goes on from the row before. */
  text: string
  /** Its characters alone. */
  plain: string
  /** How many of the spaces at its end were never written. */
  blanks: number
  /** It goes on in the next row. */
  wraps: boolean
}

export interface Grid {
  cols: number
  /** The columns that have a tab stop, in order. */
  tabStops: number[]
  isBefore34: boolean
}

const SEQUENCES = /\x1b\[[\d;:]*m|\x1b\]8;[^\x1b]*\x1b\\|[\x0e\x0f]|\x1b\([0B]/g
/** tmux writes a background on its own, and a reset first among the attributes. */
const BACKGROUND = /\x1b\[(?:0|4\d|10\d)(?:;[\d;:]*)?m/g
const NO_BACKGROUND = /^\x1b\[(?:0|49)/
const LINK_END = '\x1b]8;;\x1b\\'
const ERASE_TO_EDGE = '\x1b[K'
const TO_EDGE = '\x1b[1000C'
const WIDEST_TAB = 8

export const withoutSequences = (text: string): string => text.replace(SEQUENCES, '')

/** Captures mark line drawing with shift-out and shift-in, and misspell the overline. */
export const printable = (captured: string): string =>
  captured
    .replaceAll('\x0e', '\x1b(0')
    .replaceAll('\x0f', '\x1b(B')
    .replace(/(\x1b\[[\d;:]*)5:3m/g, (_, start: string) => `${start}53m`)

/** tmux ends a link at the end of a row, and does not say whether it goes on in the next. */
export const endsInLink = ({ text }: Row): boolean => text.endsWith(LINK_END)

function lengthWithoutSpaces(text: string): number {
  let length = text.length
  while (text[length - 1] === ' ') length--
  return length
}

/**
 * `coloured` is from `capture-pane -eN`, which gives every cell but does not say which rows wrap. `joined` is from
 * `-J`, which says that, but leaves out the blank cells at the ends. They are matched by their text.
 */
export function readRows(coloured: string, joined: string): Row[] {
  const lines = joined.split('\n')
  let [index, offset] = [0, 0]
  return coloured.split('\n').map((text) => {
    const plain = withoutSequences(text)
    const line = lines[index] ?? ''
    let used = lengthWithoutSpaces(plain)
    // The row before may have taken this one's leading spaces for its own.
    if (used > 0 && offset > 0) offset = Math.max(0, line.lastIndexOf(plain.slice(0, used), offset))
    while (used < plain.length && line[offset + used] === ' ') used++
    offset += used
    const wraps = offset < line.length
    if (!wraps) [index, offset] = [index + 1, 0]
    return { text, plain, blanks: plain.length - used, wraps }
  })
}

/**
 * tmux 3.6 keeps a tab as one wide cell, and prints it without its width. The tab stops give that, unless the tab
 * was moved or partly overwritten. Then the row's length tells: tmux makes it a quarter, a half or all of the pane.
 */
function withoutTabs(row: Row, { cols, tabStops, isBefore34 }: Grid): Row {
  const pieces = row.plain.split('\t')
  const lengths = pieces.map((piece) => columnsOf(piece, isBefore34))
  const totalOf = (tabs: number[]): number => [...lengths, ...tabs].reduce((sum, length) => sum + length)
  const isWhole = (tabs: number[]): boolean => [cols, cols >> 1, cols >> 2].includes(totalOf(tabs))
  /** What is left of a tab after a character outside ASCII was written over it is one tab for each column. */
  const measure = (seesRemains: boolean): number[] => {
    let [column, isRemains] = [0, false]
    return pieces.slice(0, -1).map((piece, at) => {
      const start = column + lengths[at]!
      isRemains = seesRemains && (piece ? /[^ -~]$/.test(piece) : isRemains && !tabStops.includes(start))
      column = isRemains
        ? start + 1
        : (tabStops.find((stop) => stop > start) ?? Math.max(cols - 1, start + 1))
      return column - start
    })
  }
  const usual = measure(false)
  // Inserting or deleting characters makes a row reach the edge, with spaces that count as written.
  const first = usual[0]! + cols - totalOf(usual)
  const mayHaveMoved = row.plain.at(-1 - row.blanks) === ' ' && first >= 1 && first <= WIDEST_TAB
  const widths =
    [usual, measure(true), ...(mayHaveMoved ? [usual.with(0, first)] : [])].find(isWhole) ?? usual
  const expand = (text: string): string =>
    text
      .split('\t')
      .map((piece, at) => piece + ' '.repeat(widths[at] ?? 0))
      .join('')
  return { ...row, text: expand(row.text), plain: expand(row.plain) }
}

export const expandTabs = (rows: Row[], grid: Grid): Row[] =>
  rows.map((row) => (row.plain.includes('\t') ? withoutTabs(row, grid) : row))

/** The sequence for the background that holds after this text, or '' for the default. */
function backgroundAfter(text: string, before: string): string {
  const last = text.match(BACKGROUND)?.at(-1) ?? before
  return NO_BACKGROUND.test(last) ? '' : last
}

/** What sets the pen as these rows leave it. */
export function penAfter(rows: Row[]): string {
  const text = rows.map((row) => row.text).join('')
  const changes = text.slice(Math.max(0, text.lastIndexOf('\x1b[0'))).match(/\x1b\[[\d;:]*m/g) ?? []
  return changes.join('') + (text.lastIndexOf('\x0e') > text.lastIndexOf('\x0f') ? '\x0e' : '')
}

/** The rows, as they must be drawn when `others` are not drawn just before them. */
export function withPenOf(others: Row[], [first, ...rest]: Row[]): Row[] {
  return first ? [{ ...first, text: penAfter(others) + first.text }, ...rest] : []
}

/** Makes a row that is not full count as wrapped: it writes past the edge, and erases that again. */
const FORCE_WRAP = `${TO_EDGE}  \x1b[A${TO_EDGE}\x1b[X\x1b[B\r`

export interface Drawing {
  /** What leads to the start of the row with this index. */
  newline?: (index: number) => string
  /** The text may hold no cursor moves. */
  isOnlyText?: boolean
}

/** Starts with the default pen at the first column, and ends in the last row with any pen. */
export function drawRows(
  rows: Row[],
  grid: Grid,
  { newline = () => '\r\n', isOnlyText }: Drawing = {},
): string {
  const { cols, isBefore34 } = grid
  let [drawn, background, isContinued] = ['', '', false]
  for (const [index, { text, plain, blanks, wraps }] of rows.entries()) {
    const before = background
    background = backgroundAfter(text, background)
    const lastBlanks = Math.min(blanks, text.length - lengthWithoutSpaces(text))
    const next = rows[index + 1]
    const goesOn = wraps && next !== undefined && next.plain.length > next.blanks
    const room = goesOn ? cols - columnsOf(plain, isBefore34) + blanks : 0
    const isFull = goesOn && room < cellsOf(next.plain.slice(0, 4), isBefore34)[0]!.columns
    const inDefault = (sequence: string): string =>
      background ? `\x1b[49m${sequence}${background}` : sequence

    drawn += text.slice(0, text.length - lastBlanks)
    const isColouredBlank = background !== '' && lastBlanks > 0 && !isFull
    if (isColouredBlank && columnsOf(plain, isBefore34) >= cols) drawn += ERASE_TO_EDGE
    else if (!isFull) {
      if (isColouredBlank) drawn += ' '.repeat(lastBlanks)
      // A row that scrolls into view takes the pen's background, so neither a wrap nor a newline may leave it there.
      if (isContinued && (before || text.search(BACKGROUND) >= 0)) drawn += inDefault(ERASE_TO_EDGE)
    }
    isContinued = isFull || (goesOn && !isOnlyText)
    if (!isContinued && next) drawn += inDefault(newline(index + 1))
    else if (isContinued && !isFull) drawn += FORCE_WRAP
  }
  return printable(drawn)
}

/** The rows of a capture that was made with `-eN`, each without the blanks at its end that show nothing. */
export function trimRows(captured: string): string[] {
  let background = ''
  return captured.split('\n').map((text) => {
    background = backgroundAfter(text, background)
    return background ? text : text.slice(0, lengthWithoutSpaces(text))
  })
}

/** For a reader of drawn rows that is no terminal: writes spaces where a row is erased to the edge. */
export function fillErasedEnd(row: string, cols: number): string {
  const [text = '', after] = row.split(ERASE_TO_EDGE)
  if (after === undefined) return row
  const used = columnsOf(withoutSequences(text))
  return text + ' '.repeat(Math.max(0, cols - used)) + after
}
