import type { HostMemory, Pressure } from '../../shared/memory'
import type { Host } from '../hosts/host'
import { runTool } from '../processes/process-table'
import { readCgroupCapacities } from './cgroups'
import { counter } from './counters'
import { decidePressure, parseStalls } from './pressure'

function required(text: string, name: string): number {
  const value = counter(text, name)
  if (value === null) throw new Error(`Memory could not be measured: the host did not report "${name}"`)
  return value
}

async function readLinuxMemory(host: Host): Promise<HostMemory> {
  const [meminfo, stalls, membership] = await host.readFiles([
    '/proc/meminfo',
    '/proc/pressure/memory',
    '/proc/self/cgroup',
  ])
  const machine = {
    totalBytes: required(meminfo ?? '', 'MemTotal') * 1024,
    availableBytes: required(meminfo ?? '', 'MemAvailable') * 1024,
  }
  const cgroups = await readCgroupCapacities(host, membership ?? '', machine.totalBytes)
  const tightest = cgroups.reduce((a, b) => (b.availableBytes < a.availableBytes ? b : a), machine)
  return { ...tightest, pressure: decidePressure(tightest, parseStalls(stalls ?? '')) }
}

const MAC_LEVELS: Record<number, Pressure> = { 1: 'normal', 2: 'warning', 4: 'critical' }
const MAC_COMMAND = '/usr/sbin/sysctl hw.memsize kern.memorystatus_vm_pressure_level; vm_stat'

/** A healthy Mac has next to no free pages, so pressure is the kernel's word alone. */
export function parseMacMemory(text: string): HostMemory {
  const totalBytes = required(text, 'hw.memsize')
  const pressure = MAC_LEVELS[required(text, 'kern.memorystatus_vm_pressure_level')]
  const pageBytes = Number(/page size of (\d+) bytes/.exec(text)?.[1])
  if (!pressure || !pageBytes)
    throw new Error('Memory could not be measured: unknown sysctl or vm_stat output')
  const usedPages =
    required(text, 'Anonymous pages') -
    required(text, 'Pages purgeable') +
    required(text, 'Pages wired down') +
    required(text, 'Pages occupied by compressor')
  const availableBytes = Math.min(totalBytes, Math.max(0, totalBytes - usedPages * pageBytes))
  return { totalBytes, availableBytes, pressure }
}

/** On Linux the figures are those of the machine or cgroup with the least room. Rejects if it cannot measure. */
export async function readHostMemory(host: Host): Promise<HostMemory> {
  if ((await host.info()).platform === 'linux') return readLinuxMemory(host)
  return parseMacMemory(await runTool(host, ['/bin/sh', '-c', MAC_COMMAND]))
}
