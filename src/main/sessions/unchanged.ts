import { runtimeOf, type Session } from '../../core/sessions/session'
import type { DescribedSession } from '../../core/sessions/summary'

/** tmux dates output in whole seconds, and a shell writes its records just after it prints. */
const SETTLED_MS = 2000

/**
 * Describing a session reads several files, and most sessions just sit there. An idle shell cannot start
 * anything without printing, so while its record and pane are the same, so is its description.
 */
export function describeIfUnchanged(
  session: Session,
  before: DescribedSession | undefined,
  describedAt: number,
): DescribedSession | null {
  if (!before || !['idle', 'asleep', 'exited'].includes(before.summary.state)) return null
  const { record, pane, ended } = session
  const isSame =
    record === before.record &&
    ended?.at === before.ended?.at &&
    JSON.stringify(pane) === JSON.stringify(before.pane)
  if (!isSame || describedAt - (pane?.lastOutputAt ?? record.launchedAt) < SETTLED_MS) return null
  return { ...before, ...session, summary: { ...before.summary, runtimeMs: runtimeOf(session) } }
}
