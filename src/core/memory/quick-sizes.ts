// Sizes that are cheap enough to read ten times a second, which is what catching a runaway takes.
import type { Owner } from '../processes/ownership'
import type { ProcessInfo } from '../processes/process-table'
import type { Processes } from '../processes/processes'
import { mapInSlices } from '../scheduling/slices'
import { counter } from './counters'
import { attributeProcesses, measureOwners } from './report'

/** A process that was nobody's is looked at again after this long, in case its pid has been reused. */
const OWNERSHIP_MS = 60_000

export interface QuickSize {
  /** Memory that no file backs, swap included. Pages that a forked child shares with its parent count twice. */
  bytes: number
  /** With the mapped files too, and so never less than the exact size. */
  atMostBytes: number
}

/** Reads /proc/PID/status, for which the kernel only copies counters. */
function parseStatus(text: string): QuickSize {
  const read = (name: string): number => (counter(text, name) ?? 0) * 1024
  const bytes = read('RssAnon') + read('RssShmem') + read('VmSwap')
  return { bytes, atMostBytes: bytes + read('RssFile') }
}

interface Ownership {
  /** Which owners were asked about. */
  key: string
  checkedAt: number
  owned: Map<string, ProcessInfo[]>
  /** The pids that belong to none of the owners. */
  strangers: Set<number>
}

/** Measures the same owners again and again. It remembers whose each process is, and looks only at new ones. */
export class QuickSizes {
  private last: Ownership | undefined

  /** `appPid` and its descendants are not counted, even if the app was started from one of the terminals. */
  constructor(private readonly appPid: number | null) {}

  /** Leaves out the owners that have no process. */
  async read(processes: Processes, owners: Owner[]): Promise<Map<string, QuickSize>> {
    const { host } = processes
    if ((await host.info()).platform !== 'linux') {
      // macOS compresses what a program leaks, so only its footprint shows that it grows.
      const sizes = await measureOwners(processes, owners, this.appPid)
      return new Map([...sizes].map(([id, bytes]) => [id, { bytes, atMostBytes: bytes }]))
    }
    const owned = [...(await this.findOwned(processes, owners))]
    const all = owned.flatMap(([id, group]) => group.map(({ pid }) => ({ id, pid })))
    const statuses = await host.readFiles(all.map(({ pid }) => `/proc/${pid}/status`))
    const sizes = new Map<string, QuickSize>()
    await mapInSlices(all, ({ id }, at) => {
      const status = statuses[at]
      if (!status) return
      const [size, sum] = [parseStatus(status), sizes.get(id) ?? { bytes: 0, atMostBytes: 0 }]
      sizes.set(id, { bytes: sum.bytes + size.bytes, atMostBytes: sum.atMostBytes + size.atMostBytes })
    })
    return sizes
  }

  private async findOwned(processes: Processes, owners: Owner[]): Promise<Map<string, ProcessInfo[]>> {
    const table = await processes.allCached()
    const key = owners.map(({ id, roots }) => `${id} ${roots.join()}`).join()
    const now = performance.now()
    const last = this.last?.key === key && now - this.last.checkedAt < OWNERSHIP_MS ? this.last : undefined
    const pidsOf = (owned: Ownership['owned']): Set<number> =>
      new Set([...owned.values()].flat().map(({ pid }) => pid))

    const candidates = new Map([...table].filter(([pid]) => !last?.strangers.has(pid)))
    if (last) {
      const known = pidsOf(last.owned)
      if ([...candidates.keys()].every((pid) => known.has(pid))) return last.owned
    }
    const { owned } = await attributeProcesses(processes, candidates, owners, [this.appPid])
    const ours = pidsOf(owned)
    const strangers = new Set([...table.keys()].filter((pid) => !ours.has(pid)))
    this.last = { key, checkedAt: last?.checkedAt ?? now, owned, strangers }
    return owned
  }
}
