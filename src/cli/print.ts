import type { Command } from 'commander'

export const wantsJson = (command: Command): boolean => command.optsWithGlobals().json === true

export function printLines(lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`)
}

/** `notes` are for a person, and go to stderr so that a pipe gets only the lines. */
export function print(command: Command, value: unknown, lines: string[], notes: string[] = []): void {
  if (wantsJson(command)) return printLines([JSON.stringify(value)])
  printLines(lines)
  for (const note of notes) console.error(`[${note}]`)
}

/** A name or a command line may hold anything, and must not reach the terminal as control codes. */
export const oneLine = (text: string): string => text.replace(/\p{Cc}/gu, ' ')

export function table(rows: string[][]): string[] {
  const cells = rows.map((row) => row.map(oneLine))
  const widths = (cells[0] ?? []).map((_, at) => Math.max(...cells.map((row) => row[at]?.length ?? 0)))
  return cells.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join('  ')
      .trimEnd(),
  )
}
