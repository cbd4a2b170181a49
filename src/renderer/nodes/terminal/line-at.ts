import type { IBuffer } from '@xterm/xterm'

/** A place in xterm's buffer. Row 0 is the top of the scrollback. */
export interface Cell {
  row: number
  column: number
}

/** The text of the rows that make up one line. */
export interface Line {
  text: string
  /** The cell of each unit of `text`, and how many columns that cell covers. */
  cells: (Cell & { width: number })[]
  /** Where in `text` the cell that was asked for is. It is -1 for the empty end of a row. */
  index: number
}

/** A minified file is one line of thousands of rows. This many cells on each side hold any link. */
const REACH_CELLS = 4000

/**
 * The line that passes through a cell. With `joinsFullRows`, a row that is full also continues on the next, as it does
 * when a program such as an editor or an agent breaks its lines itself.
 */
export function lineAt(buffer: IBuffer, cols: number, at: Cell, { joinsFullRows = false } = {}): Line {
  const isFull = (row: number): boolean =>
    /\S/.test(
      buffer
        .getLine(row)
        ?.getCell(cols - 1)
        ?.getChars() ?? '',
    )
  const continues = (row: number): boolean =>
    row >= 0 &&
    row + 1 < buffer.length &&
    Math.abs(row - at.row) * cols < REACH_CELLS &&
    (buffer.getLine(row + 1)!.isWrapped || (joinsFullRows && isFull(row)))
  let [first, last] = [at.row, at.row]
  while (continues(first - 1)) first--
  while (continues(last)) last++

  const line: Line = { text: '', cells: [], index: -1 }
  for (let row = first; row <= last; row++) {
    const cells = buffer.getLine(row)
    for (let column = 0; column < cols; column++) {
      const cell = cells?.getCell(column)
      const width = cell?.getWidth()
      // A wide character that does not fit leaves the last cell of a row empty, and that is no space.
      if (!cell || !width || (column === cols - 1 && row < last && !cell.getChars())) continue
      if (row === at.row && at.column >= column && at.column < column + width) line.index = line.text.length
      line.text += cell.getChars() || ' '
      while (line.cells.length < line.text.length) line.cells.push({ row, column, width })
    }
  }
  return line
}
