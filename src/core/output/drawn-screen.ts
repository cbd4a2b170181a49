// Follows the cursor over the rows of a screen, as a full-screen program moves it without printing a newline.
import { ROW_BREAK } from '../../shared/output'
import { Line, PIECES } from './drawn-line'

/** Puts the cursor on a row by its number, which line editors never do. */
export const ROW_MOVE = String.raw`\x1b\[(?:\d*(?:;\d*)?[Hf]|\d*d)`
/** The letters that end such a sequence. */
export const ROW_MOVE_ENDS = 'Hfd'

const MOST_ROWS = 500
const TWO_NUMBERS = /^\x1b\[(\d*);(\d*)([Hfr])$/
const REVERSE_INDEX = '\x1bM'
const WORD = /[\p{L}\p{N}]/u

const lettersOf = (text: string): string => text.replace(/\P{L}/gu, '')

class Screen {
  /** Each text that a row has shown, in the order in which they first appeared. */
  readonly shown = new Set<string>()
  private rows: (Line | undefined)[] = []
  private region = { top: 0, bottom: MOST_ROWS - 1 }
  private row = 0
  private column = 0
  private isRowChanged = false
  /** The row that was noted last, unless its text had been shown before. */
  private newest: { row: number; text: string } | null = null

  write(text: string): void {
    const line = this.lineAtCursor()
    line.write(text)
    this.column = line.cursor
    this.isRowChanged = true
  }

  /** A row counts as shown when the cursor leaves it or goes back along it. */
  moveTo(row: number, column: number): void {
    if (row !== this.row || column < this.column) this.noteRow()
    this.row = Math.max(0, Math.min(row, MOST_ROWS - 1))
    this.column = Math.max(0, column)
  }

  control(letter: string, first: number, second = 0): void {
    const { row, column } = this
    const count = Math.min(first || 1, MOST_ROWS)
    if (letter === 'H' || letter === 'f') this.moveTo(count - 1, (second || 1) - 1)
    else if (letter === 'd') this.moveTo(count - 1, column)
    else if (letter === 'G') this.moveTo(row, count - 1)
    else if (letter === 'A' || letter === 'B') this.moveTo(row + (letter === 'B' ? count : -count), column)
    else if (letter === 'C' || letter === 'D') this.moveTo(row, column + (letter === 'C' ? count : -count))
    else if (letter === 'r')
      this.region = { top: count - 1, bottom: Math.min(second || MOST_ROWS, MOST_ROWS) - 1 }
    else if (letter === 'S' || letter === 'T') this.scroll(this.region.top, letter === 'S' ? count : -count)
    else if (letter === 'M' || letter === 'L') this.scroll(row, letter === 'M' ? count : -count)
    else if (letter === 'J') this.erase(first)
    else if ('KXP@'.includes(letter)) this.lineAtCursor().control(letter, first)
  }

  reverseIndex(): void {
    if (this.row === this.region.top) this.scroll(this.row, -1)
    else this.control('A', 1)
  }

  noteRow(): void {
    if (!this.isRowChanged) return
    this.isRowChanged = false
    const text = this.rows[this.row]?.text().trim() ?? ''
    if (!WORD.test(text)) return
    // Of a line that is being typed, or a spinner with its timer, only the last state matters.
    const { newest } = this
    if (newest?.row === this.row && lettersOf(text).startsWith(lettersOf(newest.text)))
      this.shown.delete(newest.text)
    this.newest = this.shown.has(text) ? null : { row: this.row, text }
    this.shown.add(text)
  }

  private lineAtCursor(): Line {
    const line = (this.rows[this.row] ??= new Line())
    line.moveTo(this.column)
    return line
  }

  /** Moves the rows from `top` to the end of the region up, or down if `by` is negative. */
  private scroll(top: number, by: number): void {
    this.noteRow()
    this.newest = null
    const before = this.rows.slice()
    const { bottom } = this.region
    for (let row = top; row <= bottom; row++)
      this.rows[row] = row + by >= top && row + by <= bottom ? before[row + by] : undefined
  }

  private erase(part: number): void {
    this.noteRow()
    if (part === 2) this.rows = []
    if (part !== 0) return
    this.lineAtCursor().control('K', 0)
    this.rows.length = this.row + 1
  }
}

/** The rows that this output showed, each once, as one line of text. It must hold no newline. */
export function drawnScreen(raw: string): string {
  const screen = new Screen()
  for (const [piece, number, letter, , text] of raw.matchAll(PIECES)) {
    const [, first, second, final] = TWO_NUMBERS.exec(piece) ?? []
    if (text) screen.write(text)
    else if (letter) screen.control(letter, Number(number))
    else if (final) screen.control(final, Number(first), Number(second))
    else if (piece === '\r') screen.control('G', 1)
    else if (piece === '\b') screen.control('D', 1)
    else if (piece === REVERSE_INDEX) screen.reverseIndex()
  }
  screen.noteRow()
  return [...screen.shown].join(ROW_BREAK)
}
