import type { Command } from 'commander'
import type { Sessions } from '../core/sessions/sessions'
import type { Page } from '../shared/output'
import type { SessionId, SessionState, SessionSummary } from '../shared/session'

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

const STATES: Record<SessionState, string> = {
  idle: 'is at its prompt, waiting for input',
  running: 'is running',
  waiting: 'is waiting for input',
  hibernated: 'is hibernated',
  asleep: 'is asleep',
  exited: 'has exited',
  unknown: 'is on a host that cannot be reached',
}

export function formatDuration(ms: number): string {
  const minutes = Math.floor(ms / 60_000)
  if (ms < 1000) return `${Math.round(ms)} ms`
  if (minutes < 1) return `${(ms / 1000).toFixed(1)} s`
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`
}

export function describeState(summary: SessionSummary): string {
  const { id, pid, state, exitCode, runtimeMs, pauseReason } = summary
  const doing = pauseReason === null ? STATES[state] : `is paused, because ${oneLine(pauseReason)}`
  const ending = exitCode === null ? '' : ` with code ${exitCode} after ${formatDuration(runtimeMs)}`
  return `Session ${id}${pid === null ? '' : ` (PID ${pid})`} ${doing}${ending}`
}

/** What a page leaves out. `since` is how this client spells that argument. */
export function describeGaps(page: Page, since: string): string[] {
  const notes: string[] = []
  if (page.evictedBytes > 0) {
    notes.push(`${page.evictedLines} earlier lines (${page.evictedBytes} bytes) were evicted`)
  }
  if (page.truncated) notes.push('Cut at the size limit of a reply')
  if (page.remainingLines > 0) {
    notes.push(
      `${page.remainingLines} of ${page.totalLines} lines remain: read on with ${since}${page.snapshot}`,
    )
  }
  return notes
}

/** Prints a session as it is now, after a command has changed it. */
export async function printState(command: Command, sessions: Sessions, id: SessionId): Promise<void> {
  const { summary } = await sessions.describe(id)
  print(command, summary, [describeState(summary)])
}
