// Moves the memory of a running program to swap, through its cgroup, and works out what that really gains.
import { join } from 'node:path'
import { ASK_AGAIN_MINUTES, refusalFile, sliceFolder } from '../hosts/containment'
import type { Host } from '../hosts/host'
import { readOwnUser } from '../processes/marks'
import { counter } from './counters'

const MIB = 2 ** 20
/** One write blocks a thread until the kernel has moved this much, and cannot be called off meanwhile. */
const CHUNK_BYTES = 32 * MIB

export interface Swap {
  freeBytes: number
  usedBytes: number
  /** The RAM that zram takes to hold what is swapped out. */
  zramBytes: number
  /** The share of a swapped byte that stays in RAM, compressed by zram or zswap. It is 0 for swap on a disk. */
  cost: number
}

/** The third figure of /sys/block/zramN/mm_stat is all the memory that the device takes. */
export function parseSwap(meminfo: string, zramStats: string[]): Swap {
  const bytes = (name: string): number => (counter(meminfo, name) ?? 0) * 1024
  const zramBytes = zramStats.reduce(
    (sum, text) => sum + Number(/^ *\d+ +\d+ +(\d{1,15}) /.exec(text)?.[1] ?? 0),
    0,
  )
  const usedBytes = Math.max(0, bytes('SwapTotal') - bytes('SwapFree'))
  const cost = usedBytes === 0 ? 0 : Math.min(1, (zramBytes + bytes('Zswap')) / usedBytes)
  return { freeBytes: bytes('SwapFree'), usedBytes, zramBytes, cost }
}

/** The RAM that is saved by having this much in swap. */
export const savedBy = ({ cost }: Swap, swapBytes = 0): number => Math.round(swapBytes * (1 - cost))

export async function readSwap(host: Host): Promise<Swap> {
  if ((await host.info()).platform !== 'linux') return parseSwap('', [])
  const [meminfo, swaps] = await host.readFiles(['/proc/meminfo', '/proc/swaps'])
  const devices = Array.from((swaps ?? '').matchAll(/^\/dev\/(zram\d+)\s/gm), ([, name]) => name)
  const stats = await host.readFiles(devices.map((name) => `/sys/block/${name}/mm_stat`))
  return parseSwap(
    meminfo ?? '',
    stats.map((text) => text ?? ''),
  )
}

/** Says why the host's sessions cannot have cgroups of their own and what would enable it, or gives `null`. */
export async function whyNoScopes(host: Host): Promise<string | null> {
  if ((await host.info()).platform !== 'linux') return 'macOS has no cgroups.'
  const uid = await readOwnUser(host)
  const [unified, delegated, refusal] = await host.readFiles([
    '/sys/fs/cgroup/cgroup.controllers',
    join(sliceFolder(uid), '../../cgroup.controllers'),
    refusalFile(uid),
  ])
  if (!unified) return 'This system does not use cgroup v2. Boot with systemd.unified_cgroup_hierarchy=1.'
  if (typeof delegated !== 'string')
    return 'No systemd is running for your user. Log in through systemd, or run loginctl enable-linger.'
  if (!/\bmemory\b/.test(delegated))
    return 'systemd does not let your user control memory. Set Delegate=memory for user@.service.'
  const [bus, refused] = await host.stat([`/run/user/${uid}/bus`, refusalFile(uid)])
  if (!bus) return "Your user's systemd has no D-Bus. Install dbus-user-session, and log in again."
  const isRefusing = refused && Date.now() - refused.modifiedAt < ASK_AGAIN_MINUTES * 60_000
  return isRefusing ? `systemd has refused a scope, and will be asked again soon: ${refusal}` : null
}

/** Says why not even a session that has a cgroup can be paged out, or gives `null`. */
export async function whyNoSwapping(host: Host): Promise<string | null> {
  const [{ freeBytes, usedBytes }, [unified, reclaim]] = await Promise.all([
    readSwap(host),
    host.stat(['/sys/fs/cgroup/cgroup.controllers', '/sys/fs/cgroup/memory.reclaim']),
  ])
  if (unified && !reclaim) return 'It needs Linux 5.19 or newer.'
  if (freeBytes >= CHUNK_BYTES) return null
  return usedBytes > 0
    ? 'Swap is full. Add more of it.'
    : 'There is no swap. Turn on zram (the zram-generator package), or add a swap file.'
}

/** Says why a new session on the host could not be paged out and what would enable it, or gives `null`. */
export async function whyNoPaging(host: Host): Promise<string | null> {
  if ((await host.info()).platform !== 'linux')
    return 'macOS lets no app do this. It compresses quiet programs by itself when memory is short.'
  const problems = await Promise.all([whyNoScopes(host), whyNoSwapping(host)])
  return problems.filter(Boolean).join(' ') || null
}

/** What the processes of some cgroups use, together. */
export interface ScopeUse {
  /** As near to PSS plus swap as a cgroup can say. */
  memoryBytes: number
  swapBytes: number
  /** All its RAM but the file cache, which the kernel takes back by itself. */
  heldBytes: number
  /** The part of that which can go to swap. */
  movableBytes: number
  cpuMs: number
}

const USE_FILES = ['memory.stat', 'memory.current', 'memory.swap.current', 'cpu.stat']

/** For each group of folders; `null` where one has gone, or does not count memory. */
export async function readScopeUse(host: Host, groups: string[][]): Promise<(ScopeUse | null)[]> {
  const texts = await host.readFiles(groups.flat().flatMap((dir) => USE_FILES.map((name) => join(dir, name))))
  let next = 0
  return groups.map((folders) => {
    const own = folders.map(() => texts.slice(next, (next += USE_FILES.length)))
    if (own.some(([stat]) => !stat)) return null
    const sum = (file: number, name?: string): number =>
      own.reduce(
        (all, files) => all + ((name ? counter(files[file] ?? '', name) : Number(files[file])) || 0),
        0,
      )
    const [anon, shmem] = [sum(0, 'anon'), sum(0, 'shmem')]
    // A page that has been read back may keep its place in swap.
    const swapBytes = Math.max(0, sum(2) - sum(0, 'swapcached'))
    return {
      memoryBytes: anon + Math.max(shmem, sum(0, 'file_mapped')) + swapBytes,
      swapBytes,
      heldBytes: Math.max(0, sum(1) - sum(0, 'active_file') - sum(0, 'inactive_file')),
      movableBytes: anon + shmem,
      cpuMs: sum(3, 'usage_usec') / 1000,
    }
  })
}

/**
 * Pages these cgroups out, a chunk at a time while `mayGoOn`. Gives the RAM that came back, less what zram grew by;
 * `null` if their processes ended meanwhile. zswap's share is charged to the cgroup, and so is counted already.
 */
export async function pageOut(host: Host, folders: string[], mayGoOn: () => boolean): Promise<number | null> {
  const measure = async (group: string[]): Promise<ScopeUse | null> => (await readScopeUse(host, [group]))[0]!
  const [before, swapBefore] = await Promise.all([measure(folders), readSwap(host)])
  for (const folder of folders) {
    // The file cache goes first. The count is fixed, or a program that reads its pages back would keep this going.
    const [current] = await host.readFiles([join(folder, 'memory.current')])
    for (let left = Number(current); left > 0 && mayGoOn(); left -= CHUNK_BYTES) {
      // The kernel refuses once it finds less than was asked for, but has then moved all that it could.
      const [wasTaken] = await host.writeKernelFiles([join(folder, 'memory.reclaim')], String(CHUNK_BYTES))
      if (!wasTaken || ((await measure([folder]))?.movableBytes ?? 0) < MIB) break
    }
  }
  const [after, swapAfter] = await Promise.all([measure(folders), readSwap(host)])
  if (!before || !after) return null
  const zramGrowth = Math.max(0, swapAfter.zramBytes - swapBefore.zramBytes)
  return Math.max(0, before.heldBytes - after.heldBytes - zramGrowth)
}
