import type { Host } from '../hosts/host'
import { findOwnedProcesses, type Owner, treesOf } from '../processes/ownership'
import type { ProcessInfo, ProcessTable } from '../processes/process-table'
import { mapInSlices } from '../scheduling/slices'

export interface Attribution {
  /** The trees of the app's pids, stopping at panes. Of our tmux server's, that leaves the hub and the log writers. */
  app: ProcessInfo[]
  /** Of each owner that has any. */
  owned: Map<string, ProcessInfo[]>
}

/** Whose memory each process is. The app may have been started from one of the terminals, and is not counted twice. */
export async function attributeProcesses(
  host: Host,
  table: ProcessTable,
  owners: Owner[],
  appPids: (number | null)[],
): Promise<Attribution> {
  const found = await findOwnedProcesses(host, table, owners)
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
