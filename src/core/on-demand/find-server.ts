// What a terminal's server is: its processes, its addresses, and the command that would start it again.
import { join as shellJoin, quote } from 'shlex'
import { z } from 'zod'
import { isShell } from '../activity/programs'
import { readShellStatuses, type ShellStatus } from '../activity/shell-integration'
import type { Host } from '../hosts/host'
import { lastTypedLine } from '../output/past-commands'
import { treesOf } from '../processes/ownership'
import { type ProcessInfo, readArguments, runTool } from '../processes/process-table'
import { AFTER_PLACEHOLDER } from './placeholder'
import { isLive, type LiveSession, pidOf, type Session } from '../model/session'
import type { Listener } from '../../shared/on-demand'
import { LOCAL_HOST } from '../../shared/session'
import { findRunningCommand } from './command-line'
import { takesIpv4Too } from './ports'
import {
  type Connection,
  connectionsTo,
  isLinux,
  readSocketKeys,
  readSockets,
  type TcpSocket,
} from './sockets'

/** A shell records only this much of a line. */
const LONGEST_RECORDED_LINE = 1000
const LINE_OPTION = '@typed-line'

/** What runs in the foreground of a terminal. */
export interface Job {
  /** `null` in a session that runs a command of its own. */
  shell: ProcessInfo | null
  /** Each parent comes before its children. */
  processes: ProcessInfo[]
}

export interface RunningServer extends Job {
  session: LiveSession
  command: string
  folder: string
  /** The sockets that it listens on. */
  listening: TcpSocket[]
  connections: Connection[]
  /** Every socket of the machine. */
  sockets: TcpSocket[]
  ownKeys: Set<string>
}

/** `reason` completes the sentence "It cannot start on demand: …". */
export type Finding = { ok: true; server: RunningServer } | { ok: false; reason: string }

const refuse = (reason: string): Finding => ({ ok: false, reason })

export const pidsOf = (processes: ProcessInfo[]): number[] => processes.map(({ pid }) => pid)

/** It has no processes while the shell is at its prompt. */
export async function readJob(session: LiveSession): Promise<Job> {
  const table = await session.server.processes.all()
  const main = table.get(pidOf(session) ?? 0)
  const shell = main && session.record.runsShell ? main : null
  if (!main || (shell && shell.group === shell.foregroundGroup)) return { shell, processes: [] }
  // A command shares the group of the pane's wrapper.
  const group = shell ? shell.foregroundGroup : main.group
  const members = [...table.values()].filter(
    (entry) => entry.group === group && entry.pid !== session.pane.pid,
  )
  const tops = members.filter(({ parent }) => !members.some(({ pid }) => pid === parent))
  return { shell, processes: [...new Set(tops.flatMap(treesOf(table)))] }
}

const heldLine = z.object({ shellPid: z.int(), commandCount: z.int(), line: z.string() })

/** A line may set variables, so it is held by the tmux session, and not on disk. */
export async function holdLine(
  { id, server }: LiveSession,
  status: ShellStatus,
  line: string,
): Promise<void> {
  const held = { shellPid: status.shellPid, commandCount: status.commandCount, line }
  await server.run([
    ['set', '-t', `=${id}:`, LINE_OPTION, Buffer.from(JSON.stringify(held)).toString('base64')],
  ])
}

/** The line that the shell is running. It records none that was a repeat, or was kept out of the history. */
async function readLine(session: LiveSession, status: ShellStatus): Promise<string | null> {
  if (status.command && status.command.length < LONGEST_RECORDED_LINE) return status.command
  const [text] = await session.server.run([['show', '-qv', '-t', `=${session.id}:`, LINE_OPTION]])
  const held = text ? heldLine.parse(JSON.parse(Buffer.from(text, 'base64').toString())) : null
  if (held?.shellPid === status.shellPid && held.commandCount === status.commandCount)
    return held.line || null
  const shown = await lastTypedLine(session)
  await holdLine(session, status, shown ?? '')
  return shown
}

async function readFolder(host: Host, pid: number): Promise<string | null> {
  if (await isLinux(host)) return (await host.readLinks([`/proc/${pid}/cwd`]))[0] ?? null
  const listing = await runTool(host, ['/usr/sbin/lsof', '-a', '-d', 'cwd', '-Fn', '-p', String(pid)])
  return /^n(\/.*)$/m.exec(listing)?.[1] ?? null
}

/**
 * The shell has waited since it started the server, so the server's command gets the same folder and variables
 * if it is typed there again. Gives the reason instead if that command is not known.
 */
async function typedCommand(
  session: LiveSession,
  shell: ProcessInfo,
  processes: ProcessInfo[],
): Promise<{ command: string; folder: string | null } | string> {
  const { host } = session.server
  const [status] = await readShellStatuses([session])
  if (!status) return 'its shell does not report what it runs. Use bash, zsh or fish, or `tundra run`'
  const started = processes.filter(({ parent }) => parent === shell.pid)
  if (started.length === 0) return 'its server was started by a shell inside the terminal’s own'
  const line = (await readLine(session, status))?.trim()
  if (!line) return 'the line that started its server is not known. Start it again with no space in front'
  const folder = await readFolder(host, shell.pid)
  if (line.startsWith(AFTER_PLACEHOLDER)) return { command: line.slice(AFTER_PLACEHOLDER.length), folder }
  const found = findRunningCommand(line, (await readArguments(host, pidsOf(started))).flat())
  if (!found) return 'it is not clear which command of the line is the server. Start it on a line of its own'
  return found.mayHaveChangedFolder && folder !== status.cwd
    ? { command: `cd ${quote(status.cwd)} && ${found.text}`, folder: status.cwd }
    : { command: found.text, folder }
}

export async function findServer(session: Session): Promise<Finding> {
  const { record } = session
  const { host } = session.server
  if (record.host !== LOCAL_HOST)
    return refuse(`it runs on ${record.host}, and Tundra holds ports only on this machine`)
  if (!isLive(session)) return refuse('nothing is running in it')
  const { shell, processes } = await readJob(session)
  if (shell && !isShell(shell.name)) return refuse('its shell was replaced with exec')
  if (processes.length === 0) return refuse('no server is running in its foreground')

  const sockets = await readSockets(host)
  const ownKeys = await readSocketKeys(host, pidsOf(processes))
  const listening = sockets.filter(({ state, key }) => state === 'listening' && ownKeys.has(key))
  if (listening.length === 0) return refuse('what runs in its foreground is not listening on a TCP port')
  if (processes.some(({ state }) => state === 'T')) return refuse('its server is paused')

  const found = shell
    ? await typedCommand(session, shell, processes)
    : { command: shellJoin(record.command ?? []), folder: record.cwd }
  if (typeof found === 'string') return refuse(found)
  const { command, folder } = found
  if (folder === null || !(await host.stat([folder]))[0]) return refuse('its folder is gone')
  const ends = listening.map(({ local }) => local)
  const connections = connectionsTo(ends, sockets, ownKeys)
  return {
    ok: true,
    server: { session, shell, processes, command, folder, listening, connections, sockets, ownKeys },
  }
}

/** The addresses to hold in the server's place: the same, and never wider. */
export async function listenersOf({ listening, sockets }: RunningServer): Promise<Listener[]> {
  const found = new Map<string, Listener>()
  for (const { local, isDualStack } of listening) {
    // No socket can listen on an IPv4 address beside one that takes them all.
    const hasIpv4Neighbour = sockets.some(
      (other) =>
        other.state === 'listening' && other.local.port === local.port && !other.local.address.includes(':'),
    )
    const mayBeDualStack = local.address === '::' && !hasIpv4Neighbour
    found.set(`${local.address} ${local.port}`, {
      ...local,
      isDualStack: isDualStack ?? (mayBeDualStack && (await takesIpv4Too(local.port))),
    })
  }
  return [...found.values()]
}
