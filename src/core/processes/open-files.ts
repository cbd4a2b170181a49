import type { Host } from '../hosts/host'

/** A busy server has thousands. Its terminal, event loop and listening sockets are among the first. */
const MOST_DESCRIPTORS = 128

/** What each descriptor points at, such as `/dev/pts/3` or `socket:[1234]`. */
export type OpenFiles = Map<number, string>

/** Linux only. Empty for a process that has gone or hides its descriptors. */
export async function readOpenFiles(host: Host, pids: number[]): Promise<OpenFiles[]> {
  if (pids.length === 0) return []
  const listings = await host.listFolders(pids.map((pid) => `/proc/${pid}/fd`))
  const descriptors = listings.map((names) => names.map(Number).filter((fd) => fd < MOST_DESCRIPTORS))
  const links = await host.readLinks(
    descriptors.flatMap((fds, at) => fds.map((fd) => `/proc/${pids[at]}/fd/${fd}`)),
  )
  let next = 0
  return descriptors.map((fds) => new Map(fds.map((fd) => [fd, links[next++] ?? ''])))
}

export function socketsIn(files: OpenFiles): string[] {
  return [...files.values()].flatMap((link) => /^socket:\[(\d+)\]$/.exec(link)?.[1] ?? [])
}
