import { readShellStatuses } from '../activity/shell-state'
import type { Session } from './session'

/** Where each session is, or last was. After a reboot only the shell's own record knows. All must be on one host. */
export async function readFolders(sessions: Session[]): Promise<string[]> {
  const gone = sessions.filter(({ record, pane }) => record.runsShell && !pane?.cwd)
  const statuses = await readShellStatuses(gone)
  const recorded = new Map(gone.map(({ id }, at) => [id, statuses[at]?.cwd]))
  return sessions.map(
    ({ id, record, pane }) => (record.runsShell && (pane?.cwd || recorded.get(id))) || record.cwd,
  )
}
