import type { Host } from '../hosts/host'
import { type OpenFiles, readOpenFiles } from '../processes/open-files'
import type { ProcessInfo } from '../processes/process-table'

const MOST_THREADS = 32

/** What a thread sleeps in. `read` may be of a terminal, a TCP socket or inotify, which share a name. */
export type Wait = 'read' | 'epoll' | 'select' | 'other' | 'unknown'

export interface WaitingProcess extends ProcessInfo {
  /** What each of its threads sleeps in, starting with the main thread. */
  waits: Wait[]
  files: OpenFiles
  /** The descriptors that its epoll sets watch for reading. */
  watched: number[]
}

/** Kernels differ in which function they name, and compilers add suffixes such as `.constprop.0`. */
export function parseWait(wchan: string | null): Wait {
  if (!wchan || wchan === '0') return 'unknown'
  if (/^(wait_woken|n_tty_read|tty_read)/.test(wchan)) return 'read'
  if (/ep_poll|epoll/.test(wchan)) return 'epoll'
  return /select|poll/.test(wchan) ? 'select' : 'other'
}

export function parseWatched(fdinfo: string): number[] {
  const EPOLLIN = 1
  const targets = [...fdinfo.matchAll(/^tfd: +(\d{1,10}) events: +([0-9a-f]{1,8}) /gm)]
  return targets.filter(([, , events = '']) => parseInt(events, 16) & EPOLLIN).map(([, fd]) => Number(fd))
}

/** Reads all the groups' files in one call, and gives them back in their groups. */
async function readGroups(host: Host, groups: string[][]): Promise<(string | null)[][]> {
  const texts = await host.readFiles(groups.flat())
  let next = 0
  return groups.map(({ length }) => texts.slice(next, (next += length)))
}

/** What each process's main thread sleeps in, by the kernel's name for it. Empty where the host does not say. */
export async function readWaitNames(host: Host, pids: number[]): Promise<string[]> {
  if ((await host.info()).platform !== 'linux') return pids.map(() => '')
  return (await host.readFiles(pids.map((pid) => `/proc/${pid}/wchan`))).map((name) => name ?? '')
}

export async function readWaits(host: Host, processes: ProcessInfo[]): Promise<Map<number, WaitingProcess>> {
  const waiting = processes.map((entry): WaitingProcess => {
    return { ...entry, waits: ['unknown'], files: new Map(), watched: [] }
  })
  const byPid = new Map(waiting.map((entry) => [entry.pid, entry]))
  if (waiting.length === 0 || (await host.info()).platform !== 'linux') return byPid

  const tasks = await host.listFolders(waiting.map(({ pid }) => `/proc/${pid}/task`))
  const wchans = await readGroups(
    host,
    waiting.map(({ pid }, at) => {
      const threads = [...new Set([String(pid), ...(tasks[at] ?? [])])].slice(0, MOST_THREADS)
      return threads.map((thread) => `/proc/${pid}/task/${thread}/wchan`)
    }),
  )
  for (const [at, entry] of waiting.entries()) entry.waits = (wchans[at] ?? []).map(parseWait)

  const candidates = waiting.filter(({ waits }) => waits.some((wait) => wait !== 'other'))
  const files = await readOpenFiles(
    host,
    candidates.map(({ pid }) => pid),
  )
  const epolls = await readGroups(
    host,
    candidates.map(({ pid }, at) =>
      [...(files[at] ?? [])].flatMap(([fd, link]) =>
        link === 'anon_inode:[eventpoll]' ? `/proc/${pid}/fdinfo/${fd}` : [],
      ),
    ),
  )
  for (const [at, entry] of candidates.entries()) {
    entry.files = files[at] ?? entry.files
    entry.watched = parseWatched(epolls[at]?.join('\n') ?? '')
  }
  return byPid
}
