import { basename } from 'node:path'
import type { Host } from '../hosts/host'
import { mapInSlices, turnAfter } from '../scheduling/slices'

export interface ProcessInfo {
  pid: number
  parent: number
  group: number
  /** Equal for processes on the same controlling terminal; `null` without one. */
  tty: string | null
  /** The process group that its terminal gives input to. */
  foregroundGroup: number
  /** The first letter of the run state: R, S, D, T and so on. Zombies are left out. */
  state: string
  name: string
  /** Tells a process from a later one with the same pid. */
  started: string
}

export type ProcessTable = ReadonlyMap<number, ProcessInfo>

const KERNEL_THREAD = 0x00200000
/** The name may itself hold spaces and brackets. The state and 19 whole numbers follow, up to the start time. */
const STAT = /^(\d{1,10}) \((.*)\) ([A-Za-z](?: -?\d{1,10}){5}(?: -?\d{1,20}){13} \d{1,20}) [^)]*$/s

export function parseProcStat(text: string): ProcessInfo | null {
  const [, pid, name = '', rest = ''] = STAT.exec(text) ?? []
  const fields = rest.split(' ')
  const [state = '', parent, group, session, tty = '0', foregroundGroup, flags] = fields
  const started = fields[19]
  if (!started || Number(flags) & KERNEL_THREAD) return null
  return {
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    // Each container numbers its terminals from 0, so the device alone would match a stranger's.
    tty: tty === '0' ? null : `${tty}:${session}`,
    foregroundGroup: Number(foregroundGroup),
    state,
    name,
    started,
  }
}

const PS_COLUMNS = 'pid=,ppid=,pgid=,tty=,tpgid=,state=,lstart=,ucomm='
const PS_ROW = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(-?\d+)\s+(\S)\S*\s+((?:\S+\s+){4}\d{4})\s+(.*?)\s*$/

export function parsePsRow(row: string): ProcessInfo | null {
  const [, pid, parent, group, tty = '', foregroundGroup, state = '', started, name = ''] =
    PS_ROW.exec(row) ?? []
  if (!started) return null
  return {
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    tty: tty.startsWith('?') ? null : tty,
    foregroundGroup: Number(foregroundGroup),
    state,
    name,
    started,
  }
}

/** Dates, numbers and words as in C. Characters stay UTF-8, or ps would write other letters as escapes. */
const PLAIN_LOCALE = ['LC_ALL=', 'LC_TIME=C', 'LC_NUMERIC=C', 'LC_MESSAGES=C', 'LC_CTYPE=en_US.UTF-8']

/** The output of one of macOS's tools, in a form that does not depend on the user's language. */
export async function runTool(host: Host, argv: string[]): Promise<string> {
  return (await host.run(['env', ...PLAIN_LOCALE, ...argv], { isBrief: true })).stdout.toString()
}

export async function ps(host: Host, ...args: string[]): Promise<string[]> {
  return (await runTool(host, ['ps', '-ww', ...args])).split('\n')
}

const livingAmong = (rows: (ProcessInfo | null)[]): ProcessInfo[] =>
  rows.filter((row) => row !== null).filter((row) => row.state !== 'Z')

/** macOS only, where the kernel picks out one terminal's processes at a fraction of the cost of listing all. */
export async function readTerminalProcesses(host: Host, tty: string): Promise<ProcessInfo[]> {
  return livingAmong((await ps(host, '-o', PS_COLUMNS, '-t', basename(tty))).map(parsePsRow))
}

const isLinux = async (host: Host): Promise<boolean> => (await host.info()).platform === 'linux'

/** Linux only. */
export async function listPids(host: Host): Promise<number[]> {
  const [names = []] = await host.listFolders(['/proc'])
  return names.map(Number).filter(Number.isInteger)
}

async function tableOf(rows: (ProcessInfo | null)[]): Promise<ProcessTable> {
  const table = new Map(livingAmong(rows).map((row) => [row.pid, row]))
  await turnAfter(table.size)
  return table
}

/** The living processes among `pids`. */
export async function readProcesses(host: Host, pids: number[]): Promise<ProcessTable> {
  if (pids.length === 0) return new Map()
  if (!(await isLinux(host)))
    return tableOf((await ps(host, '-o', PS_COLUMNS, '-p', pids.join())).map(parsePsRow))
  const stats = await host.readFiles(pids.map((pid) => `/proc/${pid}/stat`))
  return tableOf(await mapInSlices(stats, (text) => parseProcStat(text ?? '')))
}

/** Only `Processes` calls this, and shares the reading. It rejects rather than report that nothing runs. */
export async function readAllProcesses(host: Host): Promise<ProcessTable> {
  const table = (await isLinux(host))
    ? await readProcesses(host, await listPids(host))
    : await tableOf((await ps(host, '-o', PS_COLUMNS, '-ax')).map(parsePsRow))
  if (table.size === 0) throw new Error('The list of processes could not be read')
  return table
}

async function readWords(
  host: Host,
  pids: number[],
  procFile: string,
  psFlags: string[],
): Promise<string[][]> {
  if (pids.length === 0) return []
  if (await isLinux(host)) {
    const files = await host.readFiles(pids.map((pid) => `/proc/${pid}/${procFile}`))
    return mapInSlices(files, (text) => (text ? text.replace(/\0+$/, '').split('\0') : []))
  }
  // ps joins the words with spaces, so one that holds a space comes back as several.
  const rows = await ps(host, ...psFlags, '-o', 'pid=,command=', '-p', pids.join())
  const words = new Map(
    rows.map((row) => row.trim().split(/\s+/)).map(([pid, ...rest]) => [Number(pid), rest]),
  )
  return pids.map((pid) => words.get(pid) ?? [])
}

/** Each process's arguments; none for one that has gone. */
export function readArguments(host: Host, pids: number[]): Promise<string[][]> {
  return readWords(host, pids, 'cmdline', [])
}

/** The `NAME=value` words that each process started with. On macOS its arguments come first. */
export function readEnvironments(host: Host, pids: number[]): Promise<string[][]> {
  return readWords(host, pids, 'environ', ['-E'])
}

export const variableIn = (environment: string[], name: string): string | null =>
  environment.findLast((word) => word.startsWith(`${name}=`))?.slice(name.length + 1) ?? null

/** The value that a variable had when each process started. */
export async function readVariable(host: Host, pids: number[], name: string): Promise<(string | null)[]> {
  return (await readEnvironments(host, pids)).map((environment) => variableIn(environment, name))
}
