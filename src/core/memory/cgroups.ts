import type { Host } from '../hosts/host'
import { counter } from './counters'
import type { Capacity } from './pressure'

const V1 = {
  root: '/sys/fs/cgroup/memory',
  limits: ['memory.limit_in_bytes'],
  usage: 'memory.usage_in_bytes',
  cache: ['total_inactive_file', 'total_active_file'],
}
const V2 = {
  root: '/sys/fs/cgroup',
  limits: ['memory.max', 'memory.high'],
  usage: 'memory.current',
  cache: ['inactive_file', 'active_file'],
}

/**
 * The folders of a process's memory cgroup and its ancestors. In a container the path may not exist
 * under the mount, whose root is then the container's own cgroup.
 */
function locate(membership: string): { layout: typeof V1; folders: string[] } {
  // A hybrid host has both lines, and the memory controller is on v1.
  const [, v1Path] = /^\d+:(?:[^:\n]*,)?memory(?:,[^:\n]*)?:(.*)$/m.exec(membership) ?? []
  const path = v1Path ?? /^0::(.*)$/m.exec(membership)?.[1] ?? ''
  const layout = v1Path === undefined ? V2 : V1
  const names = [layout.root, ...path.split('/').filter(Boolean)]
  return { layout, folders: names.map((_, at) => names.slice(0, at + 1).join('/')) }
}

/** The room left under each limit below `hostBytes`. `membership` is the text of /proc/PID/cgroup. */
export async function readCgroupCapacities(
  host: Host,
  membership: string,
  hostBytes: number,
): Promise<Capacity[]> {
  const { layout, folders } = locate(membership)
  const { length } = layout.limits
  const limits = await host.readFiles(folders.flatMap((dir) => layout.limits.map((file) => `${dir}/${file}`)))
  const limited = folders.flatMap((dir, at) => {
    const own = limits.slice(at * length, (at + 1) * length).map((text) => Number(text) || Infinity)
    const totalBytes = Math.min(...own)
    return totalBytes < hostBytes ? { dir, totalBytes } : []
  })
  if (limited.length === 0) return []

  const files = await host.readFiles(
    limited.flatMap(({ dir }) => [`${dir}/${layout.usage}`, `${dir}/memory.stat`]),
  )
  return limited.map(({ dir, totalBytes }, at) => {
    const usage = parseInt(files[2 * at] ?? '')
    const stat = files[2 * at + 1]
    if (Number.isNaN(usage) || !stat) throw new Error(`The memory use of ${dir} could not be read`)
    // Usage includes the file cache, which the kernel drops before it kills anything.
    const cache = layout.cache.reduce((sum, name) => sum + (counter(stat, name) ?? 0), 0)
    return { totalBytes, availableBytes: Math.min(totalBytes, Math.max(0, totalBytes - usage + cache)) }
  })
}
