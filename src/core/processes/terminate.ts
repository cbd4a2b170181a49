import { LOCAL_HOST } from '../../shared/session'
import { KILL_SCORES } from '../hosts/containment'
import type { Host } from '../hosts/host'
import { poll } from '../scheduling/poll'
import type { Owner } from './ownership'
import { type ProcessInfo, readProcesses } from './process-table'
import type { Processes } from './processes'

export const GRACE_MS = 1000
const KILL_ROUNDS = 5
const KILL_WAIT_MS = 1000

export interface TerminateOptions {
  /** Shells, which ignore SIGINT and write their history on SIGHUP. */
  hangUp?: number[]
  /** Get no chance to run anything more. They are killed in this order. */
  kill?: number[]
  spare: number[]
  graceMs?: number
}

/** Those of the targets that still live. A later process with the same pid is not one. */
export async function survivors(host: Host, targets: ProcessInfo[]): Promise<ProcessInfo[]> {
  const table = await readProcesses(
    host,
    targets.map(({ pid }) => pid),
  )
  return targets.filter(({ pid, started }) => table.get(pid)?.started === started)
}

/** Asks every process of the owner to stop, then kills what is left. Rejects if any survives. */
export async function terminateProcesses(
  processes: Processes,
  owner: Owner,
  options: TerminateOptions,
): Promise<void> {
  const { host } = processes
  const { hangUp = [], kill = [], spare, graceMs = GRACE_MS } = options
  // A process that was seen once stays a target, though its parent's death may leave no trace to it.
  const find = async (known: ProcessInfo[]): Promise<ProcessInfo[]> => {
    const owned = (await processes.ownedBy([owner])).get(owner.id) ?? []
    const byPid = new Map([...(await survivors(host, known)), ...owned].map((entry) => [entry.pid, entry]))
    return [...byPid.values()].filter(({ pid }) => !spare.includes(pid))
  }
  const waitUntilGone = (targets: ProcessInfo[], ms: number): Promise<unknown> =>
    poll(async () => (await survivors(host, targets)).length === 0, ms)

  let targets = await find([])
  const pids = targets.map(({ pid }) => pid)
  await host.signal(
    kill.filter((pid) => pids.includes(pid)),
    'SIGKILL',
  )
  await host.signal(
    pids.filter((pid) => !kill.includes(pid) && !hangUp.includes(pid)),
    'SIGINT',
  )
  await host.signal(
    pids.filter((pid) => hangUp.includes(pid)),
    'SIGHUP',
  )
  // A stopped job handles no signal until it runs again.
  await host.signal(
    targets.filter(({ state }) => state === 'T').map(({ pid }) => pid),
    'SIGCONT',
  )
  await waitUntilGone(targets, graceMs)

  for (let round = 0; (targets = await find(targets)).length > 0; round++) {
    if (round === KILL_ROUNDS) {
      throw new Error(`Could not end ${targets.map(({ name, pid }) => `${name} (pid ${pid})`).join(', ')}`)
    }
    await host.signal(
      targets.map(({ pid }) => pid),
      'SIGKILL',
    )
    await waitUntilGone(targets, KILL_WAIT_MS)
  }
}

/**
 * Has the kernel, should it run out of memory, end this owner's processes before any other session's, or again as
 * usual. Their later children inherit it. The first process of each pane records the exit, and so is left alone.
 */
export async function setKillOrder(
  processes: Processes,
  owner: Owner,
  order: keyof typeof KILL_SCORES,
): Promise<void> {
  const { host } = processes
  if ((await host.info()).platform !== 'linux') return
  const owned = (await processes.ownedBy([owner])).get(owner.id) ?? []
  const ourselves = host.id === LOCAL_HOST ? [process.pid] : []
  const pids = owned.map(({ pid }) => pid).filter((pid) => ![...owner.roots, ...ourselves].includes(pid))
  await host.writeKernelFiles(
    pids.map((pid) => `/proc/${pid}/oom_score_adj`),
    String(KILL_SCORES[order]),
  )
}
