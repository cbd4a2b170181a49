export type Pressure = 'normal' | 'warning' | 'critical'

export interface HostMemory {
  totalBytes: number
  availableBytes: number
  pressure: Pressure
}

export interface SizeSample {
  at: number
  bytes: number
}

/** How long the sizes of a session are remembered. */
export const HISTORY_MS = 10 * 60_000

export interface ProcessMemory {
  pid: number
  /** The command line, shortened. */
  command: string
  /** PSS plus swap on Linux, the footprint on macOS. */
  memoryBytes: number
  rssBytes: number
  /** The part of `memoryBytes` that takes no RAM: what is in swap, less what zram or zswap holds for it. */
  savedBytes: number
}

export interface MemoryUse {
  memoryBytes: number
  rssBytes: number
  savedBytes: number
  /** Largest first. */
  processes: ProcessMemory[]
}

export interface SessionMemory extends MemoryUse {
  /** A session's id, or the tmux name of one that has no record. */
  id: string
  name: string
}

/** Each list is largest first, and leaves out sessions that have no process. */
export interface MeasuredMemory {
  ok: true
  host: HostMemory
  sessions: SessionMemory[]
  /** On our tmux server, with no record. */
  orphans: SessionMemory[]
  /** On the user's own default tmux server. */
  userTmux: SessionMemory[]
  /** The app's processes, our tmux server and the log writers. */
  app: MemoryUse
  /** Why programs cannot be paged out, and what would enable it. `null` if they can, and on a remote host. */
  pagingProblem: string | null
}

export type MemoryReport = MeasuredMemory | { ok: false; reason: string }

/** What it costs in RAM now. */
export const bytesInRam = ({ memoryBytes, savedBytes }: Omit<MemoryUse, 'processes'>): number =>
  memoryBytes - savedBytes

/** For files, which can be far smaller than any process. */
export const formatFileSize = (bytes: number): string =>
  bytes < 1000
    ? `${bytes} bytes`
    : bytes < 1000 * 1024
      ? `${Math.round(bytes / 1024)} KB`
      : formatBytes(bytes)

export function formatBytes(bytes: number): string {
  const mebibytes = bytes / 2 ** 20
  if (mebibytes >= 1000) return `${(mebibytes / 1024).toFixed(1)} GB`
  return `${mebibytes.toFixed(mebibytes < 10 ? 1 : 0)} MB`
}
