import type { Host } from '../hosts/host'
import { coalesce } from '../scheduling/queues'
import { findOwnedProcesses, type Owner, treesOf } from './ownership'
import {
  listPids,
  type ProcessInfo,
  type ProcessTable,
  readAllProcesses,
  readProcesses,
  readTerminalProcesses,
} from './process-table'

/**
 * Says which of one host's processes are a session's. Whatever ends, measures or inspects a session asks here,
 * and nothing else lists a whole host, so that readings are shared and all callers agree.
 */
export interface Processes {
  readonly host: Host
  /**
   * Every process of each owner, by the owner's id, as they are after this call was made. A caller that only
   * measures, and has a `table` from `all` or `allCached`, passes it and saves a second reading.
   */
  ownedBy(owners: Owner[], table?: ProcessTable): Promise<Map<string, ProcessInfo[]>>
  /**
   * For each pane: its first process, whatever else is on its terminal and, on Linux, its other descendants.
   * It misses detached children, and is cheap enough to poll.
   */
  onTerminals(panes: { pid: number; tty: string }[]): Promise<ProcessInfo[][]>
  /** Every process of the host, for questions about those of no session. The reading starts after the call. */
  all(): Promise<ProcessTable>
  /** The same, but each process is described as it was up to 30 s ago. Never signal a process found this way. */
  allCached(): Promise<ProcessTable>
}

/** A pid that was reused between two listings is mistaken for its predecessor at most this long. */
const CACHE_MS = 30_000

function onTerminalsIn(table: ProcessTable, roots: number[]): ProcessInfo[][] {
  const tree = treesOf(table)
  const onTty = new Map<string | null, ProcessInfo[]>()
  for (const entry of table.values()) {
    const mates = onTty.get(entry.tty)
    if (mates) mates.push(entry)
    else if (entry.tty) onTty.set(entry.tty, [entry])
  }
  return roots.map((pid) => {
    const root = table.get(pid)
    return root ? [...new Set([...tree(root), ...(onTty.get(root.tty) ?? [])])] : []
  })
}

/** Answers from the host's process table: /proc on Linux, and `ps` on macOS. */
export function processesFromTable(host: Host): Processes {
  /** A pid with `null` is a kernel thread or a zombie, which need not be read again. */
  let cache: { readAt: number; byPid: ReadonlyMap<number, ProcessInfo | null> } | undefined
  const isLinux = async (): Promise<boolean> => (await host.info()).platform === 'linux'

  // Callers share a reading only if it starts after all of them have asked, so none gets an old one.
  const all = coalesce(async () => {
    const readAt = performance.now()
    const table = await readAllProcesses(host)
    cache = { readAt, byPid: table }
    return table
  })

  /** Who descends from whom changes little, so only the pids that are new since the last listing are read. */
  async function allCached(): Promise<ProcessTable> {
    if (!(await isLinux())) return all()
    const now = performance.now()
    const last = cache && now - cache.readAt < CACHE_MS ? cache : undefined
    const pids = await listPids(host)
    const added = await readProcesses(
      host,
      pids.filter((pid) => !last?.byPid.has(pid)),
    )
    const byPid = new Map(pids.map((pid) => [pid, added.get(pid) ?? last?.byPid.get(pid) ?? null]))
    cache = { readAt: last?.readAt ?? now, byPid }
    return new Map([...byPid.values()].filter((entry) => entry !== null).map((entry) => [entry.pid, entry]))
  }

  return {
    host,
    all,
    allCached,
    ownedBy: async (owners, table) => findOwnedProcesses(host, table ?? (await all()), owners),
    async onTerminals(panes) {
      if (panes.length === 0) return []
      const onLinux = await isLinux()
      if (!onLinux && panes.length === 1) return [await readTerminalProcesses(host, panes[0]!.tty)]
      const groups = onTerminalsIn(
        await allCached(),
        panes.map(({ pid }) => pid),
      )
      if (!onLinux) return groups
      const fresh = await readProcesses(
        host,
        groups.flat().map(({ pid }) => pid),
      )
      return groups.map((group) => group.flatMap(({ pid }) => fresh.get(pid) ?? []))
    },
  }
}
