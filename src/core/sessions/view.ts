import { runtimeOf } from './session'
import type { DescribedSession } from './summary'
import type { SessionView } from '../../shared/session-view'

/** The exit codes of a shell that was ended by SIGHUP, SIGKILL or SIGTERM. */
const KILLED = [129, 137, 143]
/** A shell that fails sooner than this never started, and its terminal stays to show why. */
const START_UP_MS = 1000

function shellWasLeft({ record, ended }: DescribedSession): boolean {
  if (!record.runsShell || !ended || ended.exitCode === null || KILLED.includes(ended.exitCode)) return false
  return ended.exitCode === 0 || ended.at - record.launchedAt > START_UP_MS
}

export function viewOf(session: DescribedSession): SessionView {
  const { summary, record, pane, program, activity, agent } = session
  const { cols, rows } = pane ?? record.size
  return {
    ...summary,
    runtimeMs: runtimeOf(session),
    cols,
    rows,
    program,
    outage: session.outage ?? null,
    hasOwnName: record.name !== null,
    runsShell: record.runsShell,
    pinned: record.pinned,
    placed: record.placed,
    question: pane?.alternateScreen || agent ? null : (activity?.question ?? null),
    needsAnswer: activity?.needsAnswer ?? false,
    lastOutputAt: pane?.lastOutputAt ?? 0,
    lastBellAt: pane?.lastBellAt ?? 0,
    resumeFailed: agent?.phase === 'failed',
    shellWasLeft: shellWasLeft(session),
  }
}
