import { readdirSync, readFileSync } from 'node:fs'

const TICKS_PER_SECOND = 100

/** Empty for a process that has ended since it was listed. */
function read(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8')
  } catch {
    return ''
  }
}

const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0)

export const commandOf = (pid: number): string => read(pid, 'cmdline').replaceAll('\0', ' ')

/** A resting log writer is a bash too. */
export const isShell = (pid: number): boolean =>
  read(pid, 'comm') === 'bash\n' && !commandOf(pid).includes('log-writer')

/** The proportional set size in MB. */
export const pssMegabytesOf = (pids: number[]): number =>
  sum(pids.map((pid) => Number(/^Pss: +(\d+)/m.exec(read(pid, 'smaps_rollup'))?.[1] ?? 0))) / 1024

/** The same with the shells left out: they cost every design the same. */
export const megabytesOf = (pids: number[]): number => pssMegabytesOf(pids.filter((pid) => !isShell(pid)))

/** The memory in MB that is one process's own, and that no file backs. */
export const anonymousMegabytesOf = (pid: number): number =>
  Number(/^RssAnon:\s+(\d+)/m.exec(read(pid, 'status'))?.[1]) / 1024

/** User and system time, that of finished children included. */
export function cpuSecondsOf(pids: number[]): number {
  const ticks = pids.flatMap(
    (pid) => read(pid, 'stat').split(') ').at(-1)?.split(' ').slice(11, 15).map(Number) ?? [],
  )
  return sum(ticks) / TICKS_PER_SECOND
}

function openCount(pid: number): number {
  try {
    return readdirSync(`/proc/${pid}/fd`).length
  } catch {
    return 0
  }
}

/** A process that has ended since it was listed has none. */
export const descriptorsOf = (pids: number[]): number => sum(pids.map(openCount))
