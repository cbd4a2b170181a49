// When a server was last used, from a look every few seconds.
import type { Host } from '../hosts/host'
import { ps } from '../processes/process-table'
import { pidsOf, type RunningServer } from './find-server'
import { connectionsTo, isLinux } from './sockets'

/** A server that takes more than this share of a core is working, on a build or a job of its own. */
const BUSY_SHARE = 0.1

/** What was seen of a server at one moment. */
export interface Sample {
  at: number
  /** Its connections that the kernel lists, open or closed. */
  connections: Set<string>
  isConnected: boolean
  cpuMs: number
  /** Linux only. How many connections the whole machine has ever taken, and those of them that are listed. */
  machine: { taken: number; listed: Set<string> } | null
}

/** Reads `ps -o time=`, which gives minutes, seconds and hundredths. */
function parseCpuTimes(rows: string[]): number {
  const times = rows.map((row) => /^\s*(\d+):(\d+\.\d+)\s*$/.exec(row)).filter((match) => match !== null)
  return times.reduce((sum, [, minutes, seconds]) => sum + (Number(minutes) * 60 + Number(seconds)) * 1000, 0)
}

async function readCpuMs(host: Host, pids: number[]): Promise<number> {
  if (!(await isLinux(host))) return parseCpuTimes(await ps(host, '-o', 'time=', '-p', pids.join()))
  // Unlike the times in `stat`, these are fine enough to show a single request.
  const threads = await host.listFolders(pids.map((pid) => `/proc/${pid}/task`))
  const paths = threads.flatMap((ids, at) => ids.map((id) => `/proc/${pids[at]}/task/${id}/schedstat`))
  return (await host.readFiles(paths)).reduce((sum, text) => sum + (parseInt(text ?? '') || 0) / 1e6, 0)
}

/** The count of connections that the machine has taken. `null` where there is no /proc/net/snmp. */
async function readTakenCount(host: Host): Promise<number | null> {
  const [text] = await host.readFiles(['/proc/net/snmp'])
  const [names = [], values = []] = (text?.match(/^Tcp:.*$/gm) ?? []).map((row) => row.split(' '))
  const count = values[names.indexOf('PassiveOpens')]
  return count === undefined ? null : Number(count)
}

export async function takeSample(server: RunningServer): Promise<Sample> {
  const { session, processes, connections, sockets } = server
  const { host } = session.server
  const taken = await readTakenCount(host)
  const listeners = sockets.flatMap(({ state, local }) => (state === 'listening' ? local : []))
  const listed = new Set(connectionsTo(listeners, sockets).map(({ name }) => name))
  return {
    at: Date.now(),
    connections: new Set(connections.map(({ name }) => name)),
    isConnected: connections.some(({ isOpen }) => isOpen),
    cpuMs: await readCpuMs(host, pidsOf(processes)),
    machine: taken === null ? null : { taken, listed },
  }
}

const countNew = (now: Set<string>, before: Set<string>): number =>
  [...now].filter((name) => !before.has(name)).length

/**
 * A closed connection stays listed for longer than there is between two samples, unless it was reset, or closed by a
 * client on another machine. Those show only in the machine's count, and are put down to any server that has run.
 */
export function wasUsed(before: Sample, now: Sample): boolean {
  if (before.isConnected || now.isConnected || countNew(now.connections, before.connections) > 0) return true
  const cpuMs = now.cpuMs - before.cpuMs
  // Two samples may be a moment apart, in which a collection of garbage would pass for work.
  if (cpuMs > BUSY_SHARE * Math.max(1000, now.at - before.at)) return true
  if (!now.machine || !before.machine || cpuMs === 0) return false
  return now.machine.taken - before.machine.taken > countNew(now.machine.listed, before.machine.listed)
}
