import type { Question } from '../../shared/session'
import { readProcesses } from '../processes/process-table'
import { type LiveSession, pidOf } from '../sessions/session'

export interface Activity {
  state: 'idle' | 'running' | 'waiting'
  /** Set when the state is `waiting`. */
  question: Question | null
}

/** What each session is doing now. All must be on one host. */
export async function readActivities(sessions: LiveSession[]): Promise<Activity[]> {
  const [first] = sessions
  if (!first) return []
  const table = await readProcesses(
    first.server.host,
    sessions.flatMap((session) => pidOf(session) ?? []),
  )
  return sessions.map((session) => {
    const shell = session.record.runsShell ? table.get(pidOf(session) ?? 0) : undefined
    return { state: shell && shell.group === shell.foregroundGroup ? 'idle' : 'running', question: null }
  })
}
