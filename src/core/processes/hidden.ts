import type { Host } from '../hosts/host'
import { type ProcessInfo, type ProcessTable, ps, runTool } from './process-table'

// macOS hides the environment of Apple's own programs, so the variable that marks a session's processes
// cannot be read from a detached /bin/sh, nor from any program that was started with `env -i`. This file finds
// such a process by other signs, or else names it.

/** The start of a command that a terminal may have run. The system's own services live in other folders. */
const TERMINAL_COMMAND = /^([^/]|(\/usr)?\/bin\/[^/]+$|\/(opt|usr\/local|Users)\/)/
const LAUNCHD = 1

/** `ps -E` prints the arguments and then the variables, of which nearly every process has these. */
const isHidden = (words: string[]): boolean =>
  TERMINAL_COMMAND.test(words[0] ?? '') && !words.some((word) => /^(PATH|HOME|TUNDRA_SESSION)=/.test(word))

/** Reads `lsof -Fpn`: a line `p<pid>`, then a line `n<path>` for each file. Gives the terminals among those. */
export function parseOpenTerminals(text: string): Map<number, string[]> {
  const processes = text.split(/^(?=p\d)/m).filter((lines) => /^p\d/.test(lines))
  return new Map(
    processes.map((lines) => [
      parseInt(lines.slice(1)),
      Array.from(lines.matchAll(/^n\/dev\/(ttys\d+)$/gm), ([, tty = '']) => tty),
    ]),
  )
}

/**
 * The owners of those `strangers` that hide their environment: one belongs to the session whose terminal
 * it still has open, or whose process it started or shares a group with.
 */
export async function findHiddenOwners(
  host: Host,
  table: ProcessTable,
  strangers: Map<ProcessInfo, string[]>,
  known: { ownerOf: Map<number, string>; ownerOfTty: Map<string | null, string> },
): Promise<[ProcessInfo, string][]> {
  if ((await host.info()).platform === 'linux') return []
  const hidden = [...strangers].flatMap(([entry, environment]) =>
    entry.tty === null && !known.ownerOf.has(entry.pid) && isHidden(environment) ? entry : [],
  )
  if (hidden.length === 0) return []
  const pids = hidden.map(({ pid }) => pid).join()
  const lsof = ['/usr/sbin/lsof', '-nP', '-a', '-d', '0-2', '-Fpn', '-p', pids]
  const terminals = parseOpenTerminals(await runTool(host, lsof))
  const owned = [...known.ownerOf.keys()].flatMap((pid) => table.get(pid) ?? [])
  return hidden.flatMap((entry): [ProcessInfo, string][] => {
    // A relative on a terminal may be in a pane of a server that other sessions use too.
    const relative = owned.find(
      ({ parent, group, tty }) => tty === null && (parent === entry.pid || group === entry.group),
    )
    const id =
      terminals.get(entry.pid)?.flatMap((tty) => known.ownerOfTty.get(tty) ?? [])[0] ??
      (relative && known.ownerOf.get(relative.pid))
    return id ? [[entry, id]] : []
  })
}

/** A row of `ps -o pid=,ppid=,tty=,etime=,command=` that has no terminal. The age is `[[days-]hours:]minutes:seconds`. */
const DETACHED_ROW = /^ *(\d+) +(\d+) +\?+ +(?:(?:(\d+)-)?(\d+):)?(\d+):(\d+) +(.+)$/
const MOST_NAMED = 5

/** The user's detached processes that started after `since`, and that hide which session they came from. */
export async function findUnaccounted(host: Host, since: number): Promise<string[]> {
  if ((await host.info()).platform === 'linux') return []
  const rows = await ps(host, '-xE', '-o', 'pid=,ppid=,tty=,etime=,command=')
  return rows.flatMap((row) => {
    const [, pid, parent, days = 0, hours = 0, minutes, seconds, command = ''] = DETACHED_ROW.exec(row) ?? []
    const age = ((Number(days) * 24 + Number(hours)) * 60 + Number(minutes)) * 60 + Number(seconds)
    const words = command.split(' ')
    const isSuspect = Number(parent) === LAUNCHD && age * 1000 <= Date.now() - since && isHidden(words)
    // launchd starts ssh-agent on demand, and it would be spared in any case.
    return isSuspect && !words[0]!.endsWith('ssh-agent') ? `${words[0]} (pid ${pid})` : []
  })
}

/** What to tell whoever ended a session that started at `since`, if one of its processes may have outlived it. */
export async function describeUnaccountedSince(host: Host, since: number): Promise<string | null> {
  const found = await findUnaccounted(host, since)
  if (found.length === 0) return null
  const more = found.length > MOST_NAMED ? ` and ${found.length - MOST_NAMED} more` : ''
  return `Left running, because macOS hides whether the session started them: ${found.slice(0, MOST_NAMED).join(', ')}${more}`
}
