import { readShellStatuses, type ShellStatus } from '../activity/shell-state'
import { readRunRecords } from '../agents/run-record'
import type { Session } from './session'

/** Holds the shell's pid, how many commands it had started, and the folder, with a NUL between them. */
const folderFile = ({ dir }: Session): string => `${dir}/last-folder`
const stampOf = ({ shellPid, commandCount }: ShellStatus): string => `${shellPid}\0${commandCount}\0`

/** A shell records its folder only at a prompt, so it misses the `cd` of `cd other; make`. Call this before it goes. */
export async function saveFolder(session: Session): Promise<void> {
  const [[status], [folder]] = await Promise.all([readShellStatuses([session]), readFolders([session])])
  if (status && status.cwd !== folder)
    await session.server.host.writeFile(folderFile(session), `${stampOf(status)}${folder}`)
}

/** Where each session is, or last was. After a reboot only its own files know. All must be on one host. */
export async function readFolders(sessions: Session[]): Promise<string[]> {
  const gone = sessions.filter(({ record, pane }) => record.runsShell && !pane?.cwd)
  const [statuses, runs, saved] = await Promise.all([
    readShellStatuses(gone),
    readRunRecords(gone),
    gone[0]?.server.host.readFiles(gone.map(folderFile)),
  ])
  const recorded = new Map(
    gone.map(({ id }, at) => {
      const [status, text] = [statuses[at], saved?.[at]]
      const latest = status && text?.startsWith(stampOf(status)) && text.slice(stampOf(status).length)
      return [id, latest || runs[at]?.cwd || status?.cwd]
    }),
  )
  return sessions.map(
    ({ id, record, pane }) => (record.runsShell && (pane?.cwd || recorded.get(id))) || record.cwd,
  )
}
