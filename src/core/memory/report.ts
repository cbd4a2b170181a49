import { messageOf } from '../../shared/errors'
import type { MeasuredMemory, MemoryReport, MemoryUse, SessionMemory } from '../../shared/memory'
import type { HostId } from '../../shared/session'
import type { Host } from '../hosts/host'
import type { Installation } from '../installation'
import { isTmux, type Owner } from '../processes/ownership'
import { type ProcessInfo, readArguments, readProcesses } from '../processes/process-table'
import { ownerOf } from '../sessions/end'
import { askEach, listSessions } from '../sessions/session'
import { describeSessions } from '../sessions/summary'
import { mapInSlices } from '../scheduling/slices'
import { unlessAway } from '../tmux/errors'
import type { Pane } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'
import { attributeProcesses } from './attribution'
import { readHostMemory } from './host-memory'
import { measureProcesses } from './process-memory'
import { listUserTmuxSessions, userTmuxOwner } from './user-tmux'

const LONGEST_COMMAND = 200

interface Row {
  id: string
  name: string
  owner: Owner
}

/** A server has let go of its terminal. */
const isTmuxServer = (entry: ProcessInfo): boolean => isTmux(entry) && entry.tty === null

const largestFirst = <T extends { memoryBytes: number }>(items: T[]): T[] =>
  items.toSorted((a, b) => b.memoryBytes - a.memoryBytes)

const readServerPid = async (server: TmuxServer): Promise<number[]> =>
  (await unlessAway(server.run([['display', '-p', '#{pid}']])))?.map(Number) ?? []

function orphanRows(panes: Pane[]): Row[] {
  const byName = new Map<string, Pane[]>()
  for (const pane of panes) byName.set(pane.session, [...(byName.get(pane.session) ?? []), pane])
  return [...byName].map(([name, own]) => ({ id: name, name, owner: ownerOf(name, own) }))
}

/** Measures the processes at once, and gives a function that adds up any group of them. */
async function measureAll(host: Host, all: ProcessInfo[]): Promise<(group: ProcessInfo[]) => MemoryUse> {
  const pids = all.map(({ pid }) => pid)
  const [footprints, commands] = await Promise.all([measureProcesses(host, pids), readArguments(host, pids)])
  const commandOf = new Map(
    await mapInSlices(pids, (pid, at) => [pid, commands[at]?.join(' ').slice(0, LONGEST_COMMAND)] as const),
  )
  return (group) => {
    const processes = group.flatMap(({ pid, name }) => {
      const footprint = footprints.get(pid)
      return footprint ? { pid, command: commandOf.get(pid) || name, ...footprint } : []
    })
    return {
      memoryBytes: processes.reduce((sum, { memoryBytes }) => sum + memoryBytes, 0),
      rssBytes: processes.reduce((sum, { rssBytes }) => sum + rssBytes, 0),
      processes: largestFirst(processes),
    }
  }
}

async function measure(
  installation: Installation,
  hostId: HostId,
  appPid: number | null,
): Promise<MeasuredMemory> {
  const servers = await installation.servers(hostId)
  const { host } = servers
  // Processes before panes: a pane started in between would otherwise pass for a log writer.
  const table = await readProcesses(host)
  const [listed, serverPids, hostMemory] = await Promise.all([
    listSessions(installation, hostId),
    servers.inUse().then((running) => askEach(running, readServerPid)),
    readHostMemory(host),
  ])
  const sessions = (await describeSessions(listed.sessions)).map(({ id, summary, pane }): Row => {
    return { id, name: summary.name, owner: ownerOf(id, [pane]) }
  })
  const orphans = orphanRows(listed.orphans)
  // Asking starts a process, which is spared where the only tmux is ours.
  const hasOtherTmux = [...table.values()].some(
    (entry) => isTmuxServer(entry) && !serverPids.includes(entry.pid),
  )
  const userSessions = hasOtherTmux ? await listUserTmuxSessions(host) : []
  const userTmux = userSessions.map((session): Row => {
    return { id: session.name, name: session.name, owner: userTmuxOwner(session) }
  })

  const owners = [...sessions, ...orphans, ...userTmux].map(({ owner }) => owner)
  const { app, owned } = await attributeProcesses(host, table, owners, [appPid, ...serverPids])
  const total = await measureAll(host, [...app, ...[...owned.values()].flat()])
  const list = async (rows: Row[]): Promise<SessionMemory[]> => {
    const measured = await mapInSlices(rows, ({ id, name, owner }) => {
      return { id, name, ...total(owned.get(owner.id) ?? []) }
    })
    return largestFirst(measured.filter(({ processes }) => processes.length > 0))
  }
  return {
    ok: true,
    host: hostMemory,
    sessions: await list(sessions),
    orphans: await list(orphans),
    userTmux: await list(userTmux),
    app: total(app),
  }
}

/** Who uses the host's memory, with no process counted twice. `appPid` is the app's, if it runs on that host. */
export function measureMemory(
  installation: Installation,
  hostId: HostId,
  appPid: number | null,
): Promise<MemoryReport> {
  return measure(installation, hostId, appPid).catch((error) => ({ ok: false, reason: messageOf(error) }))
}
