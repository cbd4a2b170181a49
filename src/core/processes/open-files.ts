// What processes have open: their files, and the ports that they listen on.
import type { Host } from '../hosts/host'
import { runTool } from './process-table'

/** A busy server has thousands. Its terminal, event loop and listening sockets are among the first. */
const MOST_DESCRIPTORS = 128

/** What each descriptor points at, such as `/dev/pts/3` or `socket:[1234]`. */
export type OpenFiles = Map<number, string>

/** Linux only. Empty for a process that has gone or hides its descriptors. */
export async function readOpenFiles(
  host: Host,
  pids: number[],
  most = MOST_DESCRIPTORS,
): Promise<OpenFiles[]> {
  if (pids.length === 0) return []
  const listings = await host.listFolders(pids.map((pid) => `/proc/${pid}/fd`))
  const descriptors = listings.map((names) => names.map(Number).filter((fd) => fd < most))
  const links = await host.readLinks(
    descriptors.flatMap((fds, at) => fds.map((fd) => `/proc/${pids[at]}/fd/${fd}`)),
  )
  let next = 0
  return descriptors.map((fds) => new Map(fds.map((fd) => [fd, links[next++] ?? ''])))
}

export function socketsIn(files: OpenFiles): string[] {
  return [...files.values()].flatMap((link) => /^socket:\[(\d+)\]$/.exec(link)?.[1] ?? [])
}

/** From the inode of each listening socket in /proc/net/tcp to its port. State 0A is LISTEN. */
export function parseListeningSockets(table: string): Map<string, number> {
  const rows = table.matchAll(/^ *\d+: [0-9A-F]+:([0-9A-F]{4}) \S+ 0A(?: +\S+){5} +(\d+)/gm)
  return new Map(Array.from(rows, ([, port = '', inode = '']) => [inode, parseInt(port, 16)]))
}

/** Reads `lsof -Fpn`: a line `p<pid>`, then a line `n<address>:<port>` for each of its sockets. */
export function parseLsofPorts(text: string): Map<number, number> {
  const processes = text.split(/^(?=p\d)/m).map((lines) => /^p(\d+)$.*?^n[^\n]*:(\d+)$/ms.exec(lines))
  return new Map(
    processes.filter((match) => match !== null).map(([, pid, port]) => [Number(pid), Number(port)]),
  )
}

/** The first TCP port that each process listens on, for those that do. */
export async function readListeningPorts(host: Host, pids: number[]): Promise<Map<number, number>> {
  if (pids.length === 0) return new Map()
  if ((await host.info()).platform !== 'linux') {
    const lsof = ['/usr/sbin/lsof', '-nP', '-a', '-iTCP', '-sTCP:LISTEN', '-Fpn', '-p', pids.join()]
    return parseLsofPorts(await runTool(host, lsof))
  }
  const sockets = (await readOpenFiles(host, pids)).map(socketsIn)
  if (sockets.flat().length === 0) return new Map()
  const listening = parseListeningSockets(
    (await host.readFiles(['/proc/net/tcp', '/proc/net/tcp6'])).join('\n'),
  )
  return new Map(
    pids.flatMap((pid, at): [number, number][] => {
      const port = sockets[at]?.map((inode) => listening.get(inode)).find(Boolean)
      return port ? [[pid, port]] : []
    }),
  )
}
