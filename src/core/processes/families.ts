import type { Host } from '../hosts/host'
import { treesOf } from './ownership'
import {
  listPids,
  type ProcessInfo,
  type ProcessTable,
  readProcesses,
  readTerminalProcesses,
} from './process-table'

/** A pid that was reused between two listings is mistaken for its predecessor at most this long. */
const CENSUS_MS = 30_000

/** Who descends from whom changes little, so each process is read once and only new ones after that. */
const censuses = new WeakMap<Host, { takenAt: number; seen: Map<number, ProcessInfo | null> }>()

/** Every process, though each as it was when first seen. Never a reason to signal one. */
export async function readCensus(host: Host): Promise<ProcessTable> {
  if ((await host.info()).platform !== 'linux') return readProcesses(host)
  const now = performance.now()
  const last = censuses.get(host)
  const { takenAt, seen } = last && now - last.takenAt < CENSUS_MS ? last : { takenAt: now, seen: null }
  const pids = await listPids(host)
  const added = await readProcesses(
    host,
    pids.filter((pid) => !seen?.has(pid)),
  )
  const current = new Map(pids.map((pid) => [pid, added.get(pid) ?? seen?.get(pid) ?? null]))
  censuses.set(host, { takenAt, seen: current })
  return new Map([...current.values()].filter((entry) => entry !== null).map((entry) => [entry.pid, entry]))
}

function familiesIn(table: ProcessTable, roots: number[]): ProcessInfo[][] {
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

/**
 * Each pane's first process, whatever else is on its terminal and, on Linux, its other descendants, as they are now.
 * Cheap enough to poll for one pane, as a wait does.
 */
export async function readFamilies(
  host: Host,
  panes: { pid: number; tty: string }[],
): Promise<ProcessInfo[][]> {
  if (panes.length === 0) return []
  const isLinux = (await host.info()).platform === 'linux'
  if (!isLinux && panes.length === 1) return [await readTerminalProcesses(host, panes[0]!.tty)]
  const families = familiesIn(
    await readCensus(host),
    panes.map(({ pid }) => pid),
  )
  if (!isLinux) return families
  const fresh = await readProcesses(
    host,
    families.flat().map(({ pid }) => pid),
  )
  return families.map((family) => family.flatMap(({ pid }) => fresh.get(pid) ?? []))
}
