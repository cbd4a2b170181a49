import type { MeasuredMemory, MemoryUse, SessionMemory } from '../../shared/memory'
import type { Host } from '../hosts/host'
import { isTmux, type Owner, treesOf } from '../processes/ownership'
import { type ProcessInfo, type ProcessTable, readArguments } from '../processes/process-table'
import type { Processes } from '../processes/processes'
import { mapInSlices } from '../scheduling/slices'
import { readHostMemory } from './host-memory'
import { measureProcesses } from './process-memory'
import { listUserTmuxSessions, userTmuxOwner } from './user-tmux'

const LONGEST_COMMAND = 200

/** One line of a report, and whose processes it adds up. */
export interface ReportRow {
  id: string
  name: string
  owner: Owner
}

/** What runs on our tmux servers on one host. */
export interface TmuxContents {
  sessions: ReportRow[]
  /** The tmux sessions that have no record. */
  orphans: ReportRow[]
  serverPids: number[]
}

/** A server has let go of its terminal. */
const isTmuxServer = (entry: ProcessInfo): boolean => isTmux(entry) && entry.tty === null

const largestFirst = <T extends { memoryBytes: number }>(items: T[]): T[] =>
  items.toSorted((a, b) => b.memoryBytes - a.memoryBytes)

interface Attribution {
  /** The trees of the app's pids, stopping at panes. Of our tmux server's, that leaves the hub and the log writers. */
  app: ProcessInfo[]
  /** The processes of each owner that has any, by its id. */
  owned: Map<string, ProcessInfo[]>
}

/** Whose memory each process is. The app may have been started from one of the terminals, and is not counted twice. */
async function attributeProcesses(
  processes: Processes,
  table: ProcessTable,
  owners: Owner[],
  appPids: (number | null)[],
): Promise<Attribution> {
  const found = await processes.ownedBy(owners, table)
  const withoutPanes = new Map(table)
  for (const { roots } of owners) for (const pid of roots) withoutPanes.delete(pid)
  const app = new Set(appPids.flatMap((pid) => table.get(pid ?? 0) ?? []).flatMap(treesOf(withoutPanes)))
  const owned = new Map<string, ProcessInfo[]>()
  await mapInSlices([...found], ([id, all]) => {
    const own = all.filter((entry) => !app.has(entry))
    if (own.length > 0) owned.set(id, own)
  })
  return { app: [...app], owned }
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

/** Who uses the host's memory, with no process counted twice. `appPid` is the app's, if it runs on that host. */
export async function reportMemory(
  processes: Processes,
  readTmux: () => Promise<TmuxContents>,
  appPid: number | null,
): Promise<MeasuredMemory> {
  const { host } = processes
  // Processes are read before panes. The other way round, a pane started in between would pass for a log writer.
  const table = await processes.all()
  const [{ sessions, orphans, serverPids }, hostMemory] = await Promise.all([
    readTmux(),
    readHostMemory(host),
  ])
  // Asking starts a process, which is spared where the only tmux is ours.
  const hasOtherTmux = [...table.values()].some(
    (entry) => isTmuxServer(entry) && !serverPids.includes(entry.pid),
  )
  const userSessions = hasOtherTmux ? await listUserTmuxSessions(host) : []
  const userTmux = userSessions.map((session): ReportRow => {
    return { id: session.name, name: session.name, owner: userTmuxOwner(session) }
  })

  const owners = [...sessions, ...orphans, ...userTmux].map(({ owner }) => owner)
  const { app, owned } = await attributeProcesses(processes, table, owners, [appPid, ...serverPids])
  const total = await measureAll(host, [...app, ...[...owned.values()].flat()])
  const list = async (rows: ReportRow[]): Promise<SessionMemory[]> => {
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

/** The bytes of each owner that has a process, by its id. It costs much less than a report. */
export async function measureOwners(
  processes: Processes,
  owners: Owner[],
  appPid: number | null,
): Promise<Map<string, number>> {
  const { owned } = await attributeProcesses(processes, await processes.allCached(), owners, [appPid])
  const footprints = await measureProcesses(
    processes.host,
    [...owned.values()].flat().map(({ pid }) => pid),
  )
  const sum = (group: ProcessInfo[]): number =>
    group.reduce((bytes, { pid }) => bytes + (footprints.get(pid)?.memoryBytes ?? 0), 0)
  return new Map([...owned].map(([id, group]) => [id, sum(group)]))
}
