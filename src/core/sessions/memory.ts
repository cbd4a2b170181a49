// Turns sessions into the plain inputs that memory/ and processes/ take.
import { messageOf } from '../../shared/errors'
import type { MemoryReport } from '../../shared/memory'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import type { QuickSize, QuickSizes } from '../memory/quick-sizes'
import {
  type Counting,
  measureOwners,
  reportMemory,
  type ReportRow,
  type TmuxContents,
} from '../memory/report'
import { endOnUserTmux } from '../memory/user-tmux'
import { mapByHost, type Session, type SessionRecord } from '../model/session'
import { describeUnaccountedSince } from '../processes/hidden'
import { logUnlessAway, unlessAway } from '../tmux/errors'
import type { Pane } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'
import { describeSessions } from './describe'
import { ownerOf } from './end'
import { askEach, listSessions } from './load'

const readServerPid = async (server: TmuxServer): Promise<number[]> =>
  (await unlessAway(server.run([['display', '-p', '#{pid}']])))?.map(Number) ?? []

function orphanRows(panes: Pane[]): ReportRow[] {
  const byName = new Map<string, Pane[]>()
  for (const pane of panes) byName.set(pane.session, [...(byName.get(pane.session) ?? []), pane])
  return [...byName].map(([name, own]) => ({ id: name, name, owner: ownerOf(name, own) }))
}

async function readTmux(installation: Installation, host: HostId): Promise<TmuxContents> {
  const servers = await installation.servers(host)
  const [listed, serverPids] = await Promise.all([
    listSessions(installation, host),
    servers.inUse().then((running) => askEach(running, readServerPid)),
  ])
  const sessions = (await describeSessions(listed.sessions)).map(({ id, summary, pane }): ReportRow => {
    return { id, name: summary.name, owner: ownerOf(id, [pane]) }
  })
  return { sessions, orphans: orphanRows(listed.orphans), serverPids }
}

/** Who uses the host's memory, with no process counted twice. `appPid` is the app's, if it runs on that host. */
export async function measureMemory(
  installation: Installation,
  host: HostId,
  appPid: number | null,
): Promise<MemoryReport> {
  try {
    const { processes } = await installation.servers(host)
    return await reportMemory(processes, () => readTmux(installation, host), appPid)
  } catch (error) {
    return { ok: false, reason: messageOf(error) }
  }
}

/** The bytes of each session that has a process; `null` if they cannot be measured. */
export async function measureSessions(
  { log }: Installation,
  sessions: Session[],
  appPid: number,
  counting?: Counting,
): Promise<Map<SessionId, number> | null> {
  const sizes = await mapByHost(sessions, async ({ host, processes }, own) => {
    const owners = own.map(({ id, pane }) => ownerOf(id, [pane]))
    const bytes = await measureOwners(processes, owners, host.id === LOCAL_HOST ? appPid : null, counting)
    return own.map(({ id }) => (bytes.has(id) ? [[id, bytes.get(id)!] as const] : []))
  }).catch(logUnlessAway(log, 'The sizes of sessions could not be measured'))
  return sizes && new Map(sizes.flat())
}

/** The same, less exactly and far more cheaply. All must be on one host. */
export async function measureQuickly(
  { log }: Installation,
  sessions: Session[],
  meter: QuickSizes,
): Promise<Map<SessionId, QuickSize> | null> {
  const server = sessions[0]?.server
  if (!server) return new Map()
  const owners = sessions.map(({ id, pane }) => ownerOf(id, [pane]))
  return meter
    .read(server.processes, owners)
    .catch(logUnlessAway(log, 'The growth of sessions could not be measured'))
}

/** Ends the session with exactly this name on the user's own tmux server. */
export async function endUserTmuxSession(
  installation: Installation,
  host: HostId,
  name: string,
): Promise<void> {
  await endOnUserTmux((await installation.server(host)).processes, name)
}

/** What to tell whoever ended a session, if one of its processes may have outlived it. */
export async function describeUnaccounted(
  installation: Pick<Installation, 'server'>,
  { host, startedAt }: Pick<SessionRecord, 'host' | 'startedAt'>,
): Promise<string | null> {
  return describeUnaccountedSince((await installation.server(host)).host, startedAt)
}
