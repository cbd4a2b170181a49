export interface PastCommand {
  /** The command's line as it was shown, with the prompt. */
  text: string
  /** `null` while it runs. */
  exitCode: number | null
}

export type Mark = { kind: 'start' } | { kind: 'end'; exitCode: number }

/** Reads the data of an OSC 133 sequence. */
export function readMark(data: string): Mark | null {
  const [letter, code] = data.split(';')
  if (letter === 'C') return { kind: 'start' }
  return letter === 'D' && code ? { kind: 'end', exitCode: Number(code) } : null
}

/** The part of an xterm buffer that is needed here. */
interface Buffer {
  baseY: number
  cursorY: number
  getLine(row: number): { isWrapped: boolean; translateToString(trim: boolean): string } | undefined
}

/** When a command starts, the cursor has just left its line, which may have wrapped over several rows. */
export function commandLineAbove(buffer: Buffer): { row: number; text: string } {
  const last = Math.max(0, buffer.baseY + buffer.cursorY - 1)
  let row = last
  while (row > 0 && buffer.getLine(row)?.isWrapped) row--
  const rows = Array.from({ length: last - row + 1 }, (_, at) =>
    buffer.getLine(row + at)?.translateToString(true),
  )
  return { row, text: rows.join('').trimEnd() }
}
