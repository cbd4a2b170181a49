// One service for each data dir. The lock is the kernel's, on the folder itself: it ends with its holder,
// cannot be deleted, and needs no room on the disk.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, constants, openSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import type { Installation } from '../installation'
import { readArguments } from '../processes/process-table'
import { askService, type Status } from './socket'

/** Node does not name this flag of macOS, which locks a file as it opens it. */
const O_EXLOCK = 0x20
/** The longest that a service may take over its last writes. */
export const LAST_STEPS_MS = 15_000
const HUNG_MS = LAST_STEPS_MS + 2000
export const GIVE_UP_MS = 2 * HUNG_MS
const RETRY_MS = 25

export type Release = () => void

function lockOnMac(folder: string): number | null {
  try {
    return openSync(folder, constants.O_RDONLY | constants.O_NONBLOCK | O_EXLOCK)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return null
    throw error
  }
}

/** The lock belongs to the open folder, so it stays with us when `flock` has exited. */
async function lockOnLinux(folder: string, env: NodeJS.ProcessEnv): Promise<number | null> {
  const fd = openSync(folder, 'r')
  let code: unknown
  try {
    ;[code] = await once(
      spawn('flock', ['-n', '0'], { env, cwd: '/', stdio: [fd, 'ignore', 'ignore'] }),
      'exit',
    )
    if (code !== 0 && code !== 1)
      throw new Error(`${folder} cannot be locked: flock ended with ${String(code)}`)
    return code === 0 ? fd : null
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error
    throw new Error('The program flock was not found. Install util-linux, which has it.', { cause: error })
  } finally {
    if (code !== 0) closeSync(fd)
  }
}

/** A link to the holder's pid, for when it does not answer. */
const pidLink = (dataDir: string): string => join(dataDir, 'service.pid')

/** `null` while another process holds it. */
export async function tryLock(installation: Installation): Promise<Release | null> {
  const { dataDir, local, log } = installation
  const fd =
    process.platform === 'darwin' ? lockOnMac(dataDir) : await lockOnLinux(dataDir, await local.environment())
  if (fd === null) return null
  const killed = await holderPid(installation)
  if (killed) log.warn(`Process ${killed} ended without handing the service over`)
  // The lock has to work on a full or read-only disk too.
  function link(pid: number | null): void {
    try {
      rmSync(pidLink(dataDir), { force: true })
      if (pid) symlinkSync(String(pid), pidLink(dataDir))
    } catch (error) {
      log.warn(error)
    }
  }
  link(process.pid)
  return () => {
    link(null)
    closeSync(fd)
  }
}

/** The pid that ends a link's text. */
async function linkedPid({ local }: Installation, link: string): Promise<number | null> {
  const [text] = await local.readLinks([link])
  const pid = Number(text?.split('-').at(-1))
  return pid > 1 ? pid : null
}

/** The same, if that process is alive and has such a command line. */
async function linkedProcess(
  installation: Installation,
  link: string,
  command: RegExp,
): Promise<number | null> {
  const pid = await linkedPid(installation, link)
  if (pid === null) return null
  const [words = []] = await readArguments(installation.local, [pid])
  return command.test(words.join(' ')) ? pid : null
}

/** The pid of the process that holds the lock, or that held it when it was killed. */
export const holderPid = (installation: Installation): Promise<number | null> =>
  linkedPid(installation, pidLink(installation.dataDir))

/** The pid of the watcher or of `tundra serve`, if one of them holds the lock. */
export const watcherPid = (installation: Installation): Promise<number | null> =>
  linkedProcess(installation, pidLink(installation.dataDir), /tundra(\.js)? (--json )?serve( |$)/)

export const electronDir = (dataDir: string): string => join(dataDir, 'electron')

/** The pid of the open app, by Electron's own lock. That is the only sign of an app of the first release. */
export const appPid = (installation: Installation): Promise<number | null> =>
  linkedProcess(installation, join(electronDir(installation.dataDir), 'SingletonLock'), /electron|tundra/i)

/**
 * Asks the holder to let go, and takes the lock. Gives the holder's status instead if it has the right to stay.
 * A watcher that was stopped is continued, and one that hangs is killed, which affects no session.
 */
export function takeLock(installation: Installation, purpose: 'app'): Promise<Release>
export function takeLock(installation: Installation, purpose: 'serve' | 'stop'): Promise<Release | Status>
export async function takeLock(
  installation: Installation,
  purpose: 'app' | 'serve' | 'stop',
): Promise<Release | Status> {
  const { dataDir, local, log } = installation
  for (const startedAt = performance.now(); ; await setTimeout(RETRY_MS)) {
    const release = await tryLock(installation)
    if (release) return release
    const waited = performance.now() - startedAt
    const pid = await watcherPid(installation)
    if (pid) await local.signal([pid], 'SIGCONT')
    const holder = await (purpose === 'stop'
      ? askService(dataDir, 'stop')
      : askService(dataDir, 'handOver', purpose))
    // An app that holds the lock against another app is about to exit.
    if (holder && purpose !== 'app' && (holder.role === 'app' || holder.role === purpose)) return holder
    // A full or read-only disk may have left it with no socket.
    if (pid && !holder && purpose === 'stop') await local.signal([pid], 'SIGTERM')
    if (pid && waited > HUNG_MS) {
      log.warn(`The watcher (pid ${pid}) did not hand over, and was killed`)
      await local.signal([pid], 'SIGKILL')
    }
    if (waited > GIVE_UP_MS) throw new Error(`Another process holds ${dataDir}, and does not let go of it`)
  }
}

/** Ends the watcher or `tundra serve`, and keeps a new one from starting until `work` is done. The app stays. */
export async function withoutWatcher<T>(installation: Installation, work: () => Promise<T>): Promise<T> {
  const taken = (await appPid(installation)) ? null : await takeLock(installation, 'stop')
  try {
    return await work()
  } finally {
    if (typeof taken === 'function') taken()
  }
}
