/** The part of an xterm's buffer that is needed here. */
interface Buffer {
  getLine(row: number): Line | undefined
}

interface Line {
  isWrapped: boolean
  length: number
  getCell(column: number): { getChars(): string; getWidth(): number } | undefined
  translateToString(trims: boolean, from?: number, to?: number): string
}

interface Place {
  x: number
  y: number
}

/**
 * What a copy of these cells gives. It depends only on what they show: tmux cannot tell a space from an erased
 * cell, so xterm's own text, which can, would differ on a rebuilt screen.
 */
export function copiedText(buffer: Buffer, start: Place, end: Place): string {
  const lines = ['']
  for (let y = start.y; y <= end.y; y++) {
    const [line, next] = [buffer.getLine(y), buffer.getLine(y + 1)]
    if (!line) break
    const wraps = y < end.y && Boolean(next?.isWrapped)
    // A wide character that did not fit has left the last cell empty.
    const last = line.getCell(line.length - 1)
    const hasGap = wraps && next?.getCell(0)?.getWidth() === 2 && last?.getWidth() === 1 && !last.getChars()
    const to = y === end.y ? end.x : line.length - Number(hasGap)
    lines.push(lines.pop()! + line.translateToString(false, y === start.y ? start.x : 0, to))
    if (y < end.y && !wraps) lines.push('')
  }
  return lines.map((line) => line.replaceAll('\xa0', ' ').trimEnd()).join('\n')
}
