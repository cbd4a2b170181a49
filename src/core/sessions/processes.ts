// The single processes of sessions, for the memory panel and the MCP tools that list and end them.
import { type HostId, LOCAL_HOST } from '../../shared/session'
import type { Installation } from '../installation'
import { mapByHost, pidOf, problemsOf, type Session } from '../model/session'
import { type ProcessInfo, readArguments } from '../processes/process-table'
import { GRACE_MS, survivors } from '../processes/terminate'
import { poll } from '../scheduling/poll'
import { TmuxServer } from '../tmux/server'
import { ownerOf } from './end'
import { describeEveryHost } from './find'

export interface SessionProcess {
  session: Session
  entry: ProcessInfo
  command: string
}

/** Tundra's own wrapper in each pane, and this process, are left out. */
async function readOnHost({ host, processes }: TmuxServer, sessions: Session[]): Promise<SessionProcess[][]> {
  const byOwner = await processes.ownedBy(sessions.map(({ id, pane }) => ownerOf(id, [pane])))
  const owned = sessions.map((session) => {
    const isOurs = (pid: number): boolean =>
      (pid === session.pane?.pid && pid !== pidOf(session)) || (host.id === LOCAL_HOST && pid === process.pid)
    return (byOwner.get(session.id) ?? []).filter(({ pid }) => !isOurs(pid))
  })
  const commands = await readArguments(
    host,
    owned.flat().map(({ pid }) => pid),
  )
  return sessions.map((session, at) =>
    owned[at]!.map((entry) => ({ session, entry, command: commands.shift()?.join(' ') || entry.name })),
  )
}

/** Every process that a session has started, on `host` or on all. `problems` says why a host could not be asked. */
export async function readSessionProcesses(
  installation: Installation,
  host: HostId | undefined,
): Promise<{ owned: SessionProcess[]; problems: string[] }> {
  const sessions = await describeEveryHost(installation, ({ record }) => !host || record.host === host)
  const reached = sessions.filter(({ outage }) => !outage)
  return { owned: (await mapByHost(reached, readOnHost)).flat(), problems: problemsOf(sessions) }
}

/** The process with this pid, if it is the session's now. A list that the user chose from may be out of date. */
export async function requireProcess(session: Session, pid: number): Promise<SessionProcess> {
  const [owned = []] = await readOnHost(session.server, [session])
  const found = owned.find(({ entry }) => entry.pid === pid)
  if (!found) throw new Error(`This session has no process with the pid ${pid}. It may have ended already.`)
  return found
}

/** Asks it to end, and kills it if it has not after a second. */
export async function endProcess({ session, entry }: SessionProcess): Promise<void> {
  const { host } = session.server
  const isGone = async (): Promise<boolean> => (await survivors(host, [entry])).length === 0
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    if (await isGone()) return
    await host.signal([entry.pid], signal)
    if (await poll(isGone, GRACE_MS)) return
  }
  throw new Error(`Could not end ${entry.name} (pid ${entry.pid})`)
}
