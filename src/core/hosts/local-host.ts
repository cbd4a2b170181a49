import {
  closeSync,
  constants,
  openSync,
  read,
  readFileSync,
  readlinkSync,
  readSync,
  readvSync,
  statSync,
} from 'node:fs'
import { readdir, rm, writeFile } from 'node:fs/promises'
import { homedir, userInfo } from 'node:os'
import { dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { LOCAL_HOST } from '../../shared/session'
import type { Log } from '../diagnostics/log'
import { mapInSlices } from '../scheduling/slices'
import { locksDir } from '../storage/data-dir'
import { makeFolder, writeAtomically } from '../storage/files'
import { cleanEnvironment } from './environment'
import type { FileInfo, Host } from './host'
import { fileLocks } from './local-lock'
import { isGoneOrForeign, type LocalPtys, runLocally } from './local-process'

/**
 * Linux admits one reader at a time to a terminal, so an empty non-blocking read fails with EAGAIN
 * exactly when another process is blocked reading. It consumes no input.
 */
function isTtyBeingRead(tty: string): boolean | null {
  if (process.platform !== 'linux') return null
  let fd: number | undefined
  try {
    fd = openSync(tty, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY)
    // readSync returns early for an empty buffer; readvSync makes the system call.
    readvSync(fd, [Buffer.alloc(0)])
    return false
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EAGAIN' ? true : null
  } finally {
    if (fd !== undefined) closeSync(fd)
  }
}

/** Up to this, a trip to the thread pool takes longer than the read. */
const SMALL_READ_BYTES = 256 * 1024
const SLOW_FILE_BYTES = 4096

/** Small files are several times cheaper to read synchronously. */
function forEachPath<T>(paths: string[], missing: T, take: (path: string) => T): Promise<T[]> {
  return mapInSlices(paths, (path) => {
    try {
      return take(path)
    } catch {
      // `Host` gives an unreadable path as a missing one: a process may go, or hide its files, at any moment.
      return missing
    }
  })
}

function statOne(path: string): FileInfo | null {
  const stats = statSync(path, { throwIfNoEntry: false })
  if (!stats) return null
  const kind = stats.isFile() ? 'file' : stats.isDirectory() ? 'directory' : 'other'
  return { kind, size: stats.size, modifiedAt: stats.mtimeMs }
}

const readInBackground = promisify(read)

/** `null` if there is no such file. */
async function withFile<T>(path: string, work: (fd: number) => Promise<T>): Promise<T | null> {
  let fd: number | undefined
  try {
    fd = openSync(path, 'r')
    return await work(fd)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return null
    throw error
  } finally {
    if (fd !== undefined) closeSync(fd)
  }
}

function readBytes(path: string, start: number, length: number, given?: Buffer): Promise<Buffer | null> {
  return withFile(path, async (fd) => {
    const buffer = given ?? Buffer.allocUnsafe(length)
    const filled =
      length <= SMALL_READ_BYTES
        ? readSync(fd, buffer, 0, length, start)
        : (await readInBackground(fd, buffer, 0, length, start)).bytesRead
    return buffer.subarray(0, filled)
  })
}

async function readSlowFiles(paths: string[]): Promise<(string | null)[]> {
  const buffer = Buffer.allocUnsafe(SLOW_FILE_BYTES)
  const texts: (string | null)[] = []
  for (const path of paths) {
    // As in `forEachPath`, an unreadable file is a missing one.
    const bytes = await withFile(path, (fd) => readInBackground(fd, buffer, 0, buffer.length, 0)).catch(
      () => null,
    )
    texts.push(bytes && buffer.toString('utf8', 0, bytes.bytesRead))
  }
  return texts
}

async function writeKernelFiles(paths: string[], text: string): Promise<boolean[]> {
  const wereTaken: boolean[] = []
  for (const path of paths) {
    const [write] = await Promise.allSettled([writeFile(path, text, { flag: constants.O_WRONLY })])
    wereTaken.push(write.status === 'fulfilled')
  }
  return wereTaken
}

function signalOne(pid: number, signal: NodeJS.Signals): void {
  // Zero and negative numbers address whole process groups.
  if (!(pid > 1)) throw new Error(`Refusing to signal pid ${pid}`)
  try {
    process.kill(pid, signal)
  } catch (error) {
    // The process has gone already, or is another user's. Callers check which processes remain.
    if (!isGoneOrForeign(error)) throw error
  }
}

export function createLocalHost(
  dataDir: string,
  source: NodeJS.ProcessEnv,
  { log, ptys }: { log: Log; ptys: LocalPtys },
): Host {
  const withFileLock = fileLocks(log)
  const platform = process.platform === 'darwin' ? 'darwin' : 'linux'
  const environment = (): Record<string, string> => cleanEnvironment(source, platform)
  return {
    id: LOCAL_HOST,
    info: async () => ({
      platform,
      dataDir,
      home: source.HOME || homedir(),
      shell: source.SHELL || userInfo().shell || '/bin/sh',
    }),
    environment: async () => environment(),
    run: (argv, options) => runLocally(argv, { ...options, env: options?.env ?? environment() }),
    clockAheadMs: () => 0,
    openPty: (argv, env) => ptys.open(argv, env),
    inTerminal: async (argv) => argv,
    readFiles: (paths) => forEachPath<string | null>(paths, null, (path) => readFileSync(path, 'utf8')),
    readSlowFiles,
    readBytes,
    readLinks: (paths) => forEachPath<string | null>(paths, null, (path) => readlinkSync(path)),
    // Not synchronously: /proc takes 10 ms with a few thousand processes. An unreadable folder counts as empty.
    listFolders: (paths) => Promise.all(paths.map((path) => readdir(path).catch(() => []))),
    stat: (paths) => forEachPath(paths, null, statOne),
    async writeFile(path, content, mode = 0o600) {
      makeFolder(dirname(path))
      await writeAtomically(path, content, mode)
    },
    writeKernelFiles,
    makeFolder: async (path) => makeFolder(path),
    async remove(paths) {
      await Promise.all(paths.map((path) => rm(path, { recursive: true, force: true, maxRetries: 3 })))
    },
    async signal(pids, signal) {
      for (const pid of pids) signalOne(pid, signal)
    },
    withLock: (name, work) => withFileLock(join(locksDir(dataDir), name), work),
    isTtyBeingRead: async (tty) => isTtyBeingRead(tty),
  }
}
