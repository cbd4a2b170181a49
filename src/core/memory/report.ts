import type { MeasuredMemory, MemoryUse, SessionMemory } from '../../shared/memory'
import { LOCAL_HOST } from '../../shared/session'
import type { Host } from '../hosts/host'
import { readScopes } from '../processes/marks'
import { isTmux, type Owner, treesOf } from '../processes/ownership'
import { type ProcessInfo, type ProcessTable, readArguments } from '../processes/process-table'
import type { Processes } from '../processes/processes'
import { mapInSlices } from '../scheduling/slices'
import { readHostMemory } from './host-memory'
import { readScopeUse, readSwap, savedBy, type ScopeUse, whyNoPaging } from './paging'
import { type Footprints, measureProcesses } from './process-memory'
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
export async function attributeProcesses(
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

interface Exact {
  use: ScopeUse
  /** The processes that `use` covers. A pane's first process is outside its session's cgroup. */
  pids: Set<number>
}

/** What their cgroups count, for those owners that share theirs with no spared daemon or app. */
async function readExact(
  host: Host,
  table: ProcessTable,
  owned: Map<string, ProcessInfo[]>,
): Promise<Map<string, Exact>> {
  const found = [...(await readScopes(host, [...owned.keys()]))].flatMap(([id, scopes]) => {
    const own = new Set(owned.get(id)!.map(({ pid }) => pid))
    const pids = scopes.flatMap((scope) => scope.pids)
    const isShared = pids.some((pid) => table.has(pid) && !own.has(pid))
    return isShared ? [] : { id, pids: new Set(pids), folders: scopes.map(({ folder }) => folder) }
  })
  const uses = await readScopeUse(
    host,
    found.map(({ folders }) => folders),
  )
  return new Map(found.flatMap(({ id, pids }, at) => (uses[at] ? [[id, { use: uses[at], pids }]] : [])))
}

type Figure = 'memoryBytes' | 'swapBytes'

/** One figure for a group of processes: from their cgroup where that is exact, and else from each process. */
function addUp(figure: Figure, group: ProcessInfo[], footprints: Footprints, exact?: Exact): number {
  const rest = group.filter(({ pid }) => !exact?.pids.has(pid))
  return rest.reduce((sum, { pid }) => sum + (footprints.get(pid)?.[figure] ?? 0), exact?.use[figure] ?? 0)
}

/** Measures the processes at once, and gives a function that adds up any group of them. */
async function measureAll(
  host: Host,
  all: ProcessInfo[],
): Promise<(group: ProcessInfo[], exact?: Exact) => MemoryUse> {
  const pids = all.map(({ pid }) => pid)
  const [footprints, commands, swap] = await Promise.all([
    measureProcesses(host, pids),
    readArguments(host, pids),
    readSwap(host),
  ])
  const commandOf = new Map(
    await mapInSlices(pids, (pid, at) => [pid, commands[at]?.join(' ').slice(0, LONGEST_COMMAND)] as const),
  )
  return (group, exact) => {
    const processes = group.flatMap(({ pid, name }) => {
      const footprint = footprints.get(pid)
      if (!footprint) return []
      const { swapBytes, ...sizes } = footprint
      return { pid, command: commandOf.get(pid) || name, ...sizes, savedBytes: savedBy(swap, swapBytes) }
    })
    return {
      memoryBytes: addUp('memoryBytes', group, footprints, exact),
      rssBytes: processes.reduce((sum, { rssBytes }) => sum + rssBytes, 0),
      savedBytes: savedBy(swap, addUp('swapBytes', group, footprints, exact)),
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
  const exact = await readExact(host, table, owned)
  const list = async (rows: ReportRow[]): Promise<SessionMemory[]> => {
    const measured = await mapInSlices(rows, ({ id, name, owner }) => {
      return { id, name, ...total(owned.get(owner.id) ?? [], exact.get(owner.id)) }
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
    pagingProblem: host.id === LOCAL_HOST ? await whyNoPaging(host) : null,
  }
}

/** A limit counts swap too, or a leak that the kernel swaps out would never reach it. */
export type Counting = 'in RAM' | 'with swap'

/** The bytes of each owner that has a process, by its id. It costs much less than a report. */
export async function measureOwners(
  processes: Processes,
  owners: Owner[],
  appPid: number | null,
  counting: Counting = 'in RAM',
): Promise<Map<string, number>> {
  const table = await processes.allCached()
  const { owned } = await attributeProcesses(processes, table, owners, [appPid])
  const exact = await readExact(processes.host, table, owned)
  const footprints = await measureProcesses(
    processes.host,
    [...owned].flatMap(([id, group]) =>
      group.flatMap(({ pid }) => (exact.get(id)?.pids.has(pid) ? [] : pid)),
    ),
  )
  const swap = counting === 'in RAM' && (await readSwap(processes.host))
  return new Map(
    [...owned].map(([id, group]) => {
      const sum = (figure: Figure): number => addUp(figure, group, footprints, exact.get(id))
      return [id, sum('memoryBytes') - (swap ? savedBy(swap, sum('swapBytes')) : 0)]
    }),
  )
}
