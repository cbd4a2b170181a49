// Where the programs of some terminals listen.
import { isShell } from '../activity/programs'
import type { Host } from '../hosts/host'
import { readOpenFiles, socketsIn } from '../processes/open-files'
import { runTool } from '../processes/process-table'
import type { Processes } from '../processes/processes'
import { type Endpoint, isLinux, plainAddress, readSockets } from './sockets'

/** Reads `lsof -Fpn`: a line `p<pid>`, then a line such as `n*:80` or `n[::1]:80` for each of its sockets. */
export function parseLsofListeners(text: string): Map<number, Endpoint[]> {
  return new Map(
    text.split(/^(?=p\d)/m).map((lines) => [
      parseInt(lines.slice(1)),
      Array.from(lines.matchAll(/^n\[?([^\s\]>]+?)\]?:(\d+)$/gm), ([, address = '', port]) => ({
        address: address === '*' ? '0.0.0.0' : plainAddress(address),
        port: Number(port),
      })),
    ]),
  )
}

async function listenersByPid(host: Host, pids: number[]): Promise<Map<number, Endpoint[]>> {
  if (pids.length === 0) return new Map()
  if (!(await isLinux(host))) {
    const lsof = ['/usr/sbin/lsof', '-nP', '-a', '-iTCP', '-sTCP:LISTEN', '-Fpn', '-p', pids.join()]
    return parseLsofListeners(await runTool(host, lsof))
  }
  const keys = (await readOpenFiles(host, pids)).map(socketsIn)
  // The kernel takes milliseconds to list its sockets, however few there are.
  if (keys.flat().length === 0) return new Map()
  const listening = (await readSockets(host)).filter(({ state }) => state === 'listening')
  const byKey = new Map(listening.map(({ key, local }) => [key, local]))
  return new Map(pids.map((pid, at) => [pid, keys[at]!.flatMap((key) => byKey.get(key) ?? [])]))
}

/** For each pane, the TCP addresses that its programs listen on. One reading of the host serves them all. */
export async function readListeners(
  processes: Processes,
  panes: { pid: number; tty: string }[],
): Promise<Endpoint[][]> {
  const groups = (await processes.onTerminals(panes)).map((group) =>
    group.filter(({ name }) => !isShell(name)).map(({ pid }) => pid),
  )
  const byPid = await listenersByPid(processes.host, groups.flat())
  return groups.map((pids) => pids.flatMap((pid) => byPid.get(pid) ?? []))
}
