// Stops a tree of processes and continues it, in an order that hides both from a shell's job control.
import type { Host } from '../hosts/host'
import { poll } from '../scheduling/poll'
import { type Owner, treesOf } from './ownership'
import { type ProcessInfo, readProcesses } from './process-table'
import type { Processes } from './processes'

/** How long a signalled process may take to stop. One that belongs to another user never does. */
const STOP_WAIT_MS = 1000
/** Each round finds only what was started while the round before it was under way. */
const MOST_ROUNDS = 10

export type ProcessId = Pick<ProcessInfo, 'pid' | 'started'>

export interface StopOptions {
  /** These keep running, and their children are stopped. */
  spare: number[]
  /** This process keeps running with all its descendants. */
  spareTreeOf: number | null
  /** Gets each batch, parents first, before any of it is signalled. If it rejects, the batch is left running. */
  record: (batch: ProcessId[]) => Promise<unknown>
}

/** A debugger's stop is `t`. */
const isStopped = ({ state }: ProcessInfo): boolean => state.toUpperCase() === 'T'

/** First those with no parent among them, then their children, and so on. */
export function byGeneration<T extends Pick<ProcessInfo, 'pid' | 'parent'>>(entries: T[]): T[][] {
  if (entries.length === 0) return []
  const pids = new Set(entries.map(({ pid }) => pid))
  const oldest = entries.filter(({ parent }) => !pids.has(parent))
  // A table that was read while pids were being reused can hold a cycle.
  if (oldest.length === 0) return [entries]
  return [oldest, ...byGeneration(entries.filter(({ parent }) => pids.has(parent)))]
}

/** Gives those that are still running after the wait. */
async function stopAndWait(host: Host, targets: ProcessInfo[]): Promise<ProcessInfo[]> {
  const pids = targets.map(({ pid }) => pid)
  await host.signal(pids, 'SIGSTOP')
  let running = targets
  await poll(async () => {
    running = [...(await readProcesses(host, pids)).values()].filter((entry) => !isStopped(entry))
    return running.length === 0
  }, STOP_WAIT_MS)
  // A process that is inside a system call, such as a read from a slow disk, stops on leaving it.
  return running.filter(({ state }) => state !== 'D' && state !== 'U')
}

/**
 * Stops every process of the owner, and gives those that would not stop. A job that was stopped already is left
 * out of the record, so that it stays stopped afterwards.
 */
export async function stopProcesses(
  processes: Processes,
  owner: Owner,
  { spare, spareTreeOf, record }: StopOptions,
): Promise<ProcessInfo[]> {
  const seen = new Set(spare)
  const unstoppable: ProcessInfo[] = []
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const owned = (await processes.ownedBy([owner])).get(owner.id) ?? []
    const caller = owned.find(({ pid }) => pid === spareTreeOf)
    const tree = treesOf(new Map(owned.map((entry) => [entry.pid, entry])))
    for (const { pid } of caller ? tree(caller) : []) seen.add(pid)
    const generations = byGeneration(owned.filter((entry) => !seen.has(entry.pid) && !isStopped(entry)))
    if (generations.length === 0) break
    const batch = generations.flat()
    await record(batch.map(({ pid, started }) => ({ pid, started })))
    for (const { pid } of batch) seen.add(pid)
    // A shell that saw its job stop would take the terminal back and run the rest of its line. It can still
    // see that between being signalled and stopping, so each generation waits for the one before it.
    for (const generation of generations) unstoppable.push(...(await stopAndWait(processes.host, generation)))
  }
  return unstoppable
}

/** Continues what `stopProcesses` recorded. Children go first, so that no shell wakes to find its job stopped. */
export async function continueProcesses(host: Host, recorded: ProcessId[]): Promise<void> {
  const table = await readProcesses(
    host,
    recorded.map(({ pid }) => pid),
  )
  const living = recorded.filter(({ pid, started }) => table.get(pid)?.started === started)
  await host.signal(living.map(({ pid }) => pid).toReversed(), 'SIGCONT')
}
