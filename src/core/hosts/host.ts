import type { HostId } from '../../shared/session'

export type Environment = Record<string, string>

export type OutputStream = 'stdout' | 'stderr'

interface CommonRunOptions {
  input?: string | Uint8Array
  /** Replaces the host's own environment. */
  env?: Environment
  /** The default is 20 s here and 30 s over SSH. With a `signal`, the default is no limit. */
  timeoutMs?: number
  /** The program leaves a process behind, which must inherit nothing of ours. */
  startsDaemon?: boolean
}

/** For a program that may take any time. Over SSH it gets a session of its own, and holds up no other call. */
export interface LongRunOptions extends CommonRunOptions {
  isBrief?: false
  /** The full path of the folder to run in. The call rejects if that cannot be entered. */
  cwd?: string
  /** Gets the output as it comes. None of it is then kept for the result. */
  onOutput?: (bytes: Buffer, stream: OutputStream) => void
  /** Ends the program and its process group, by SIGTERM and then SIGKILL. The call then rejects with the reason. */
  signal?: AbortSignal
}

/** For a program that answers at once. Over SSH it costs only one round trip, but every other call waits for it. */
export interface BriefRunOptions extends CommonRunOptions {
  isBrief: true
  cwd?: never
  onOutput?: never
  signal?: never
}

export type RunOptions = LongRunOptions | BriefRunOptions

export interface RunResult {
  /** 127 when the program does not exist. */
  code: number
  stdout: Buffer
  stderr: string
}

export interface Pty {
  write(text: string): void
  onData(listener: (bytes: Buffer) => void): void
  onExit(listener: () => void): void
  close(): void
}

export interface FileInfo {
  kind: 'file' | 'directory' | 'other'
  size: number
  modifiedAt: number
}

export interface HostInfo {
  platform: 'linux' | 'darwin'
  /** Our folder on this host: the tmux socket, the scripts and each session's files. */
  dataDir: string
  home: string
  /** The user's login shell. */
  shell: string
}

export class HostUnreachableError extends Error {
  constructor(
    message: string,
    /** Trying again is pointless until the user has answered or mended something. */
    readonly needsUser = false,
  ) {
    super(message)
  }
}

/**
 * A machine that runs sessions. Calls that take a list cost one round trip however long it is.
 * A missing file is `null`; a host that cannot be reached rejects with a `HostUnreachableError`.
 */
export interface Host {
  readonly id: HostId
  info(): Promise<HostInfo>
  /** What a new terminal starts with, read afresh and free of our own launcher's variables. */
  environment(): Promise<Environment>
  /** How far its clock is ahead of ours. The times that `stat` gives are already corrected. */
  clockAheadMs(): number
  /** Resolves whatever the exit code is. Rejects on a timeout or an abort, which both end the program. */
  run(argv: string[], options?: RunOptions): Promise<RunResult>
  openPty(argv: string[], env: Environment): Promise<Pty>
  /** The command line that, run here on a terminal, runs `argv` on the host. */
  inTerminal(argv: string[]): Promise<string[]>
  /** Small text files, such as those in /proc. Unreadable ones are `null` too. */
  readFiles(paths: string[]): Promise<(string | null)[]>
  /** Reads files of at most 4 KiB that the kernel is slow to produce, without blocking the event loop. */
  readSlowFiles(paths: string[]): Promise<(string | null)[]>
  /** A host may read into `buffer`, if it is given, and so save making a new one. */
  readBytes(path: string, start: number, length: number, buffer?: Buffer): Promise<Buffer | null>
  readLinks(paths: string[]): Promise<(string | null)[]>
  /** The names in each folder; none for a folder that is missing or unreadable. */
  listFolders(paths: string[]): Promise<string[][]>
  stat(paths: string[]): Promise<(FileInfo | null)[]>
  /** Atomic; creates the folders above it, private to the user. */
  writeFile(path: string, content: string | Uint8Array, mode?: number): Promise<void>
  /**
   * Writes to existing files of /proc or /sys, in turn and without blocking the event loop. Says for each whether the
   * kernel took the text: a process may have gone, or be another user's.
   */
  writeKernelFiles(paths: string[], text: string): Promise<boolean[]>
  makeFolder(path: string): Promise<void>
  remove(paths: string[]): Promise<void>
  /** Processes that are already gone are ignored. */
  signal(pids: number[], signal: NodeJS.Signals): Promise<void>
  /** Holds a lock that every Tundra process using this host's data dir respects. Not re-entrant. */
  withLock<T>(name: string, work: () => Promise<T>): Promise<T>
  /** Whether some process is blocked reading this terminal device; `null` where the host cannot tell. */
  isTtyBeingRead(tty: string): Promise<boolean | null>
}
