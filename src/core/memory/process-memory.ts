import type { Host } from '../hosts/host'
import { runTool } from '../processes/process-table'
import { mapInSlices } from '../scheduling/slices'
import { counter } from './counters'

export interface Footprint {
  memoryBytes: number
  rssBytes: number
  /** The part of `memoryBytes` that is in swap. Only Linux says. */
  swapBytes?: number
}

export type Footprints = Map<number, Footprint>

/** Reads /proc/PID/smaps_rollup; `null` if it holds no sizes. */
export function parseRollup(text: string): Footprint | null {
  const [rss, pss, swap] = ['Rss', 'Pss', 'SwapPss'].map((name) => counter(text, name) ?? 0)
  return rss || swap
    ? { memoryBytes: (pss! + swap!) * 1024, rssBytes: rss! * 1024, swapBytes: swap! * 1024 }
    : null
}

async function measureOnLinux(host: Host, pids: number[]): Promise<Footprints> {
  // The kernel walks a process's page tables for this file, which takes up to 25 ms.
  const rollups = await host.readSlowFiles(pids.map((pid) => `/proc/${pid}/smaps_rollup`))
  const footprints: Footprints = new Map()
  await mapInSlices(pids, (pid, at) => {
    const footprint = parseRollup(rollups[at] ?? '')
    if (footprint) footprints.set(pid, footprint)
  })

  // Setuid programs and sandboxed renderers hide their maps, but not their status.
  const hidden = pids.filter((pid) => !footprints.has(pid))
  const statuses = await host.readFiles(hidden.map((pid) => `/proc/${pid}/status`))
  for (const [at, pid] of hidden.entries()) {
    const bytes = (name: string): number => (counter(statuses[at] ?? '', name) ?? 0) * 1024
    const memoryBytes = bytes('RssAnon') + bytes('RssShmem') + bytes('VmSwap')
    if (bytes('VmRSS') > 0)
      footprints.set(pid, { memoryBytes, rssBytes: bytes('VmRSS'), swapBytes: bytes('VmSwap') })
  }
  return footprints
}

/** Joins the rows of `ps -o pid=,rss=` with those of `top -stats pid,mem`, whose MEM is the footprint. */
export function parseMacFootprints(ps: string, top: string): Footprints {
  const footprints: Footprints = new Map()
  for (const [, pid, size] of ps.matchAll(/^ *(\d+) +(\d+) *$/gm)) {
    footprints.set(Number(pid), { memoryBytes: Number(size) * 1024, rssBytes: Number(size) * 1024 })
  }
  for (const [, pid, size, unit = ''] of top.matchAll(/^ *(\d+)\S? +(\d+(?:\.\d+)?)([BKMGT])/gm)) {
    const footprint = footprints.get(Number(pid))
    if (footprint) footprint.memoryBytes = Math.round(Number(size) * 1024 ** 'BKMGT'.indexOf(unit))
  }
  return footprints
}

async function measureOnMac(host: Host, pids: number[]): Promise<Footprints> {
  const [ps, top] = await Promise.all([
    runTool(host, ['ps', '-o', 'pid=,rss=', '-p', pids.join()]),
    runTool(host, ['/usr/bin/top', '-l', '1', '-s', '0', '-F', '-stats', 'pid,mem']),
  ])
  return parseMacFootprints(ps, top)
}

/** PSS plus swap on Linux, the footprint on macOS. Processes that have gone are left out. */
export async function measureProcesses(host: Host, pids: number[]): Promise<Footprints> {
  const unique = [...new Set(pids)]
  if (unique.length === 0) return new Map()
  return (await host.info()).platform === 'linux' ? measureOnLinux(host, unique) : measureOnMac(host, unique)
}
