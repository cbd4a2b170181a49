import { type LiveSession, mapByHost, pidOf } from '../model/session'
import { socketsIn } from '../processes/open-files'
import type { ProcessInfo } from '../processes/process-table'
import { cacheKind } from '../storage/caches'
import { logUnlessAway } from '../tmux/errors'
import { HUB, type TmuxServer } from '../tmux/server'
import { readWaits, type WaitingProcess } from './kernel-waits'
import { isEditor, isMonitor, isPager, isRelay, isShell } from './programs'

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
  /** What kind of program the one that listens is. */
  role: 'shell' | 'relay' | 'monitor' | 'document' | 'other'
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
  if (isEditor(name) || isPager(name)) return 'document'
  return isMonitor(name) ? 'monitor' : 'other'
}

function describeForeground(members: WaitingProcess[], tty: string, isRead: boolean | null): Foreground {
  // Where the kernel is silent, a shell with a child is taken to be waiting for that child.
  const parents = new Set(members.map(({ parent }) => parent))
  const ways = members.map((entry) => {
    const way = listeningOf(entry, tty, isRead)
    return way === 'unknown' && isShell(entry.name) && parents.has(entry.pid) ? 'none' : way
  })
  // If the probe finds a reader, that counts even where the kernel's name for the wait is one that we do not know.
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

/** A hub that was only just started has no reader yet, so a failed check is repeated. */
const RECHECK_MS = 10_000

/** The last check of the probe on each server, by its socket. */
const probeChecks = cacheKind<{ works: boolean; at: number }>(100)

/** Whether a process is blocked reading each terminal; `null` where the host cannot tell. */
function probeTtys({ host }: TmuxServer, ttys: string[]): Promise<(boolean | null)[]> {
  // Twice, because another Tundra process's probe looks like a reader for an instant.
  return Promise.all(ttys.map(async (tty) => (await host.isTtyBeingRead(tty)) && host.isTtyBeingRead(tty)))
}

/** The probe is undocumented. The hub's `cat` always reads its terminal, so it shows whether a "no" is true. */
async function probeWorks(server: TmuxServer): Promise<boolean> {
  const checks = server.caches.of(probeChecks)
  const last = checks.get(server.socket)
  if (last && (last.works || performance.now() - last.at < RECHECK_MS)) return last.works
  const list = ['list-panes', '-s', '-t', `=${HUB}`, '-f', '#{!=:#{window_linked},1}', '-F', '#{pane_tty}']
  const [ttys = ''] =
    (await server.run([list]).catch(logUnlessAway(server.log, 'The hub could not be listed'))) ?? []
  const works = (await probeTtys(server, ttys.split('\n').filter(Boolean))).includes(true)
  checks.set(server.socket, { works, at: performance.now() })
  return works
}

const MOST_NESTED_TERMINALS = 3
const PTS_MAJOR = 136

interface Terminal {
  tty: string
  /** Some process on it. */
  anchor: ProcessInfo | undefined
  family: ProcessInfo[]
  alternateScreen: boolean
}

/** The path of a pseudo-terminal, from the device number that a process's `tty` starts with on Linux. */
export function ptsPath(tty: string | null): string | null {
  const number = parseInt(tty ?? '')
  const minor = (number & 0xff) | ((number >>> 12) & 0xfff00)
  return ((number >> 8) & 0xfff) === PTS_MAJOR ? `/dev/pts/${minor}` : null
}

const inFront = ({ anchor, family }: Terminal): ProcessInfo[] =>
  family.filter(({ group }) => group === anchor?.foregroundGroup)

/** The terminal that a relay such as `script` has made for its child. An editor's own terminals do not count. */
function innerTerminal(outer: Terminal, members: WaitingProcess[]): Terminal | null {
  const relays = members.filter(({ files }) => [...files.values()].some((link) => link.endsWith('/ptmx')))
  const anchor = outer.family.find(({ parent, tty }) =>
    relays.some((relay) => relay.pid === parent && tty !== null && tty !== relay.tty),
  )
  const tty = ptsPath(anchor?.tty ?? null)
  return tty ? { ...outer, tty, anchor } : null
}

async function describeTerminals(
  server: TmuxServer,
  terminals: Terminal[],
  depth = 0,
): Promise<Foreground[]> {
  if (terminals.length === 0) return []
  const fronts = terminals.map(inFront)
  const waits = await readWaits(server.host, fronts.flat())
  const members = fronts.map((front) => front.flatMap(({ pid }) => waits.get(pid) ?? []))
  const probes = await probeTtys(
    server,
    terminals.map(({ tty }) => tty),
  )
  // Checking the probe costs a tmux call, so it waits until the probe and a wait name disagree.
  const disagree = members.some(
    (group, at) => probes[at] === false && group.some((entry) => entry.waits.includes('read')),
  )
  const isTrusted = !disagree || (await probeWorks(server))
  const outer = terminals.map(({ tty }, at) => {
    const isRead = probes[at] ?? null
    return describeForeground(members[at] ?? [], tty, isRead === false && !isTrusted ? null : isRead)
  })

  const nested = terminals.map((terminal, at) => {
    const { listening, role } = outer[at]!
    const mayRelay =
      listening !== 'none' && role !== 'shell' && (role === 'relay' || !terminal.alternateScreen)
    return mayRelay && depth < MOST_NESTED_TERMINALS ? innerTerminal(terminal, members[at] ?? []) : null
  })
  const inner = await describeTerminals(
    server,
    nested.filter((terminal) => terminal !== null),
    depth + 1,
  )
  return outer.map((foreground, at) => (nested[at] && inner.shift()) || foreground)
}

/** What the kernel says about each session's foreground. */
export const readForegrounds = (sessions: LiveSession[]): Promise<Foreground[]> =>
  mapByHost(sessions, readOnHost)

async function readOnHost(server: TmuxServer, sessions: LiveSession[]): Promise<Foreground[]> {
  const families = await server.processes.onTerminals(sessions.map(({ pane }) => pane))
  const terminals = sessions.map((session, at): Terminal => {
    const { pid: wrapper, tty, alternateScreen } = session.pane
    const pid = pidOf(session)
    const family = (families[at] ?? []).filter((entry) => entry.pid === pid || entry.pid !== wrapper)
    return { tty, anchor: family.find((entry) => entry.pid === pid), family, alternateScreen }
  })
  return describeTerminals(server, terminals)
}
