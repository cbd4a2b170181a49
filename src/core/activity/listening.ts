import { socketsIn } from '../processes/open-files'
import type { WaitingProcess } from './kernel-waits'
import { isMonitor, isRelay, isShell } from './programs'

/**
 * How a terminal's foreground programs listen to it.
 * - `blocked`: one can do nothing else until input comes.
 * - `event`: one reads it from an event loop or a spare thread, so it may be working as well.
 * - `select`: one is in select or poll, and the kernel does not say on what.
 */
export type Listening = 'blocked' | 'event' | 'select' | 'none' | 'unknown'

/** What the kernel says about the programs in a terminal's foreground. */
export interface Foreground {
  tty: string
  listening: Listening
  /** The listener. */
  role: 'shell' | 'relay' | 'monitor' | 'other'
  /** The listener has sockets or file watches, so a select or a read may be on those. */
  hasOtherSources: boolean
  watchesFiles: boolean
  pids: number[]
}

const watchesFiles = ({ files }: WaitingProcess): boolean =>
  [...files.values()].includes('anon_inode:inotify')

const hasOtherSources = (entry: WaitingProcess): boolean =>
  socketsIn(entry.files).length > 0 || watchesFiles(entry)

/** `isRead` is the answer of the empty-read probe, where there is one. */
function listeningOf(entry: WaitingProcess, tty: string, isRead: boolean | null): Listening {
  const { state, waits, files, watched, name } = entry
  if (state !== 'S' && state !== 'I') return 'none'
  if (waits.every((wait) => wait === 'unknown')) {
    if (isRead) return 'blocked'
    return name === 'sleep' ? 'none' : 'unknown'
  }
  const isTty = (fd: number): boolean => files.get(fd) === tty || files.get(fd) === '/dev/tty'
  // Nearly everything has the terminal as its output.
  const hasTty = [...files.keys()].some((fd) => fd !== 1 && fd !== 2 && isTty(fd))
  if (waits.includes('read') && (isRead ?? hasTty)) {
    if (isRead === null && hasOtherSources(entry)) return 'unknown'
    return waits[0] === 'read' ? 'blocked' : 'event'
  }
  if (waits.includes('epoll') && watched.some(isTty)) return 'event'
  return waits.includes('select') && hasTty ? 'select' : 'none'
}

const STRONGEST_FIRST: Listening[] = ['blocked', 'event', 'select', 'unknown']

function roleOf(name: string): Foreground['role'] {
  if (isShell(name)) return 'shell'
  if (isRelay(name)) return 'relay'
  return isMonitor(name) ? 'monitor' : 'other'
}

export function describeForeground(
  members: WaitingProcess[],
  tty: string,
  isRead: boolean | null,
): Foreground {
  // Where the kernel is silent, a shell with a child is taken to be waiting for that child.
  const parents = new Set(members.map(({ parent }) => parent))
  const ways = members.map((entry) => {
    const way = listeningOf(entry, tty, isRead)
    return way === 'unknown' && isShell(entry.name) && parents.has(entry.pid) ? 'none' : way
  })
  // The probe outranks a wait name that this kernel has and we do not know.
  const otherwise = isRead && members.every(({ state }) => state === 'S') ? 'blocked' : 'none'
  const listening = STRONGEST_FIRST.find((way) => ways.includes(way)) ?? otherwise
  const listener = members[ways.lastIndexOf(listening)]
  return {
    tty,
    listening: members.length > 0 ? listening : 'none',
    role: roleOf(listener?.name ?? ''),
    hasOtherSources: listener !== undefined && hasOtherSources(listener),
    watchesFiles: members.some(watchesFiles),
    pids: members.map(({ pid }) => pid),
  }
}
