// Follows the cursor within one line of output, as line editors and progress bars move it.
import { cellsOf, isAscii } from '../../shared/widths'

/** A control sequence with its number and letter, a string such as an OSC, any other escape, or a control character. */
const NOT_TEXT = String.raw`\x1b\[(?:(\d*)([@-~])|[0-?]*[ -/]*[@-~]?)|\x1b[\]PX^_k]([^\x07\x1b]*)(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]?|[\x00-\x08\x0b-\x1f\x7f-\x9f]`
const SEQUENCES = new RegExp(NOT_TEXT, 'g')
export const PIECES = new RegExp(String.raw`${NOT_TEXT}|([^\x00-\x08\x0b-\x1f\x7f-\x9f]+)`, 'g')

export const MOVE_ENDS = 'CDGPX@'
/** After these, a line's text need not be in the order in which it was printed. */
export const MOVES = String.raw`[\b]|\x1b\[\d*[${MOVE_ENDS}]`
const REDRAWS = new RegExp(String.raw`${MOVES}|\r|\x1b\[[12]K|\x1b\](?:133;B|7770;typed;)`)

const PROMPT_END = '133;B'
/** zsh's integration says what line was entered, since suggestions and plugins draw much else there. */
const TYPED = '7770;typed;'
/** What Tundra types to resume an agent. */
const RESUME = ' tundra_resume'

const WIDEST_ROW = 1000
/** A stretch that the cursor jumped over is given as spaces, but no more than these. */
const WIDEST_GAP = 8

export class Line {
  /** A hole was jumped over. The second cell of a wide character is ''. */
  cells: (string | undefined)[] = []
  cursor = 0
  /** After a return to the first column, new text replaces the line, unless the cursor first steps along it. */
  private next: 'overwrites' | 'replaces' | 'is on another row' = 'overwrites'
  private hasReturned = false

  write(text: string): void {
    if (this.next !== 'overwrites') this.cells = []
    this.next = 'overwrites'
    this.hasReturned = false
    const cells = isAscii(text)
      ? text
      : cellsOf(text).flatMap((cell) => (cell.columns === 2 ? [cell.text, ''] : cell.text))
    // Writing over one half of a wide character blanks the other.
    if (this.cells[this.cursor] === '') this.cells[this.cursor - 1] = ' '
    for (const cell of cells) this.cells[this.cursor++] = cell
    if (this.cells[this.cursor] === '') this.cells[this.cursor] = ' '
  }

  moveTo(column: number): void {
    this.cursor = Math.max(0, Math.min(column, Math.max(this.cells.length, WIDEST_ROW)))
    if (this.next === 'replaces') this.next = 'overwrites'
  }

  returnToStart(): void {
    this.cursor = 0
    this.next = 'replaces'
    this.hasReturned = true
  }

  control(letter: string, number: number): void {
    const { cells, cursor } = this
    const count = Math.min(number || 1, WIDEST_ROW)
    if (letter === 'G' && count === 1) this.returnToStart()
    else if (letter === 'G') this.moveTo(count - 1)
    else if (letter === 'C' || letter === 'D') this.moveTo(cursor + (letter === 'C' ? count : -count))
    else if ((letter === 'A' || letter === 'B') && this.hasReturned) this.next = 'is on another row'
    else if ((letter === 'K' || letter === 'J') && number === 0) cells.splice(cursor)
    else if (letter === 'K' && number === 1) cells.fill(undefined, 0, cursor + 1)
    else if (letter === 'K') Object.assign(this, { cells: [], cursor: 0 })
    else if (letter === 'X') cells.fill(undefined, cursor, cursor + count)
    else if (letter === 'P') cells.splice(cursor, count)
    else if (letter === '@' && cells.length < WIDEST_ROW) cells.splice(cursor, 0, ...Array<undefined>(count))
  }

  /** Spaces past the cursor were written to erase something. */
  text(from = 0, to = this.cells.length): string {
    let end = Math.min(to, this.cells.length)
    const kept = this.hasReturned ? end : this.cursor
    while (end > from && (this.cells[end - 1] === undefined || (end > kept && this.cells[end - 1] === ' ')))
      end--
    let [text, gap] = ['', 0]
    for (let at = from; at < end; at++) {
      const cell = this.cells[at]
      gap = cell === undefined ? gap + 1 : 0
      if (gap <= WIDEST_GAP) text += cell ?? ' '
    }
    return text
  }
}

/** The text that one line of output, without its newline, leaves behind. */
export function drawnLine(raw: string): string {
  if (!REDRAWS.test(raw)) return raw.replace(SEQUENCES, '')
  const line = new Line()
  let prompt: { text: string; columns: number } | undefined
  for (const [piece, number, letter, command, text] of raw.matchAll(PIECES)) {
    if (text) line.write(text)
    else if (letter) line.control(letter, Number(number))
    else if (piece === '\r') line.returnToStart()
    else if (piece === '\b') line.moveTo(line.cursor - 1)
    else if (command === PROMPT_END) prompt = { text: line.text(0, line.cursor), columns: line.cursor }
    else if (command?.startsWith(TYPED)) {
      const typed = command.slice(TYPED.length).replace(SEQUENCES, '')
      return (prompt?.text ?? '') + (typed === RESUME ? '' : typed)
    }
  }
  return prompt && line.text(prompt.columns).trimEnd() === RESUME ? prompt.text : line.text()
}
