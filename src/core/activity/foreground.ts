import type { ProcessInfo } from '../processes/process-table'
import { type LiveSession, pidOf } from '../sessions/session'
import type { TmuxServer } from '../tmux/server'
import { readWaits, type WaitingProcess } from './kernel-waits'
import { describeForeground, type Foreground } from './listening'
import { probeTtys, probeWorks } from './tty-probe'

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

/** What the kernel says about each session's foreground. All must be on one host. */
export async function readForegrounds(sessions: LiveSession[]): Promise<Foreground[]> {
  const server = sessions[0]?.server
  if (!server) return []
  const families = await server.processes.onTerminals(sessions.map(({ pane }) => pane))
  const terminals = sessions.map((session, at): Terminal => {
    const { pid: wrapper, tty, alternateScreen } = session.pane
    const pid = pidOf(session)
    const family = (families[at] ?? []).filter((entry) => entry.pid === pid || entry.pid !== wrapper)
    return { tty, anchor: family.find((entry) => entry.pid === pid), family, alternateScreen }
  })
  return describeTerminals(server, terminals)
}
