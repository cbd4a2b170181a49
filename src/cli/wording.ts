import type { Page } from '../shared/output'
import type { SessionState, SessionSummary } from '../shared/session'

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

export function describeState({ id, pid, state, exitCode, runtimeMs }: SessionSummary): string {
  const ending = exitCode === null ? '' : ` with code ${exitCode} after ${formatDuration(runtimeMs)}`
  return `Session ${id}${pid === null ? '' : ` (PID ${pid})`} ${STATES[state]}${ending}`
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
