import { basename } from 'node:path'
import type { Host } from '../hosts/host'
import { type LiveSession, mapByHost, pidOf } from '../model/session'
import { readListeningPorts } from '../processes/open-files'
import { type ProcessInfo, readArguments } from '../processes/process-table'
import { mapInSlices } from '../scheduling/slices'
import type { TmuxServer } from '../tmux/server'

// Some kinds of program can be told only by their names. These are the kernel's, which are cut to 15 characters.

export const isShell = (name: string): boolean =>
  /^-?(sh|ash|dash|bash|zsh|fish|[mo]?ksh|t?csh|yash|nu|elvish|xonsh|pwsh)-?[\d.]*$/.test(name)

export const isEditor = (name: string): boolean =>
  /^(([gmnr]?vim?|view|vimdiff)(\.\w+)?|emacs.*|r?nano|pico|hx|helix|micro|kak|vis|joe|jed|mg|ne|zile|mcedit|ed|editor|code|codium|cursor|zed|gedit|kate)$/i.test(
    name,
  )

export const isPager = (name: string): boolean => /^(less|more|most|pager|man|info|moar|ov)$/.test(name)

/** Always listens, on behalf of a program that cannot be seen from here. */
export const isRelay = (name: string): boolean =>
  /^(ssh|mosh-client|et|telnet|docker.*|podman.*|nerdctl|kubectl|oc|lxc|incus|adb|socat|script|sudo|tmux.*|screen|zellij)$/.test(
    name,
  )

/** Looks like an editor to the kernel, but redraws by itself and needs no key. */
export const isMonitor = (name: string): boolean =>
  /^((a|b|h|io|if|nv|power|bpy)?top|btm|glances|watch)$/.test(name)

/** Stays beside a shell to speed up its prompt. */
const isPromptDaemon = (name: string): boolean => name.startsWith('gitstatusd')

export interface Program extends ProcessInfo {
  /** What a person would call it: `vite`, not `node`. */
  title: string
  /** A TCP port that it listens on. */
  port: number | null
}

export interface SessionPrograms {
  /** The session's own shell; `null` if it runs a command, or the shell has replaced itself with one. */
  shell: ProcessInfo | null
  /** All its other processes, but for the wrapper and prompt helpers. */
  programs: Program[]
}

const INTERPRETER = /^(node|bun|deno|python[\d.]*|ruby|perl|php)$/i

function titleOf(name: string, [program = '', ...args]: string[]): string {
  const base = basename(program.split(' ')[0] ?? '').replace(/^-|:$/, '') || name
  if (!INTERPRETER.test(base)) return base
  const script = args.find((word) => !word.startsWith('-'))
  const isInline = args.some((word) => /^(-[ceEp]|--eval)$/.test(word))
  return script && !isInline ? basename(script) : base
}

interface Details {
  commandOf: Map<number, string[]>
  /** Where its standard output goes; `null` where the host does not say. */
  outputOf: Map<number, string | null>
}

/** Prompt themes keep daemons, and forks of the shell that answer it through a pipe or a terminal of their own. */
function isPromptHelper(
  entry: ProcessInfo,
  shell: ProcessInfo,
  all: ProcessInfo[],
  details: Details,
): boolean {
  if (isPromptDaemon(entry.name)) return true
  const command = (pid: number): string | undefined => details.commandOf.get(pid)?.join('\0')
  if (entry.name !== shell.name || command(entry.pid) !== command(shell.pid)) return false
  if (!/[SI]/.test(entry.state)) return false
  if (all.some(({ name, group }) => isPromptDaemon(name) && group === entry.group)) return true
  if (!shell.name.includes('zsh')) return false
  if (entry.tty !== null && entry.tty !== shell.tty) return true
  return details.outputOf.get(entry.pid)?.startsWith('pipe:') ?? entry.parent !== shell.pid
}

async function readDetails(host: Host, pids: number[]): Promise<Details> {
  const [commands, outputs] = await Promise.all([
    readArguments(host, pids),
    host.readLinks(pids.map((pid) => `/proc/${pid}/fd/1`)),
  ])
  return {
    commandOf: new Map(pids.map((pid, at) => [pid, commands[at] ?? []])),
    outputOf: new Map(pids.map((pid, at) => [pid, outputs[at] ?? null])),
  }
}

/** What runs in each session, orphaned and detached children included. */
export const readSessionPrograms = (sessions: LiveSession[]): Promise<SessionPrograms[]> =>
  mapByHost(sessions, readOnHost)

async function readOnHost(
  { host, processes }: TmuxServer,
  sessions: LiveSession[],
): Promise<SessionPrograms[]> {
  const owners = sessions.map(({ id, pane }) => ({ id, roots: [pane.pid] }))
  const owned = await processes.ownedBy(owners)
  const found = await mapInSlices(sessions, (session) => {
    const pid = pidOf(session)
    const all = (owned.get(session.id) ?? []).filter(
      (entry) => entry.pid === pid || entry.pid !== session.pane.pid,
    )
    const shell = all.find((entry) => session.record.runsShell && entry.pid === pid && isShell(entry.name))
    return { shell: shell ?? null, all, others: all.filter((entry) => entry !== shell) }
  })

  const details = await readDetails(
    host,
    found.flatMap(({ all, others }) => (others.length > 0 ? all.map(({ pid }) => pid) : [])),
  )
  const working = found.map(({ shell, all, others }) =>
    others.filter((entry) => !shell || !isPromptHelper(entry, shell, all, details)),
  )
  const ports = await readListeningPorts(
    host,
    working.flat().map(({ pid }) => pid),
  )
  return found.map(({ shell }, at) => ({
    shell,
    programs: (working[at] ?? []).map((entry) => ({
      ...entry,
      title: titleOf(entry.name, details.commandOf.get(entry.pid) ?? []),
      port: ports.get(entry.pid) ?? null,
    })),
  }))
}
