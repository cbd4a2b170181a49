import { chmod, cp, mkdtemp, rename, rm, stat } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { LOCAL_HOST } from '../../shared/session'
import type { Host, HostInfo } from '../hosts/host'
import { makeFolder } from '../storage/files'

const OLDEST_TMUX = '3.3a'

/** A tmux binary that runs. */
export interface TmuxProgram {
  path: string
  version: string
}

/** There is no tmux to start a server with. */
export class NoTmuxError extends Error {
  constructor(
    readonly problem: string,
    readonly installCommand: string,
  ) {
    super(`${problem} Install it with: ${installCommand}`)
  }
}

/** Gives `null` where there is no tmux for new terminals. The servers that already run can still be reached. */
export const unlessNoTmux = <T>(work: Promise<T>): Promise<T | null> =>
  work.catch((error: unknown) => {
    if (error instanceof NoTmuxError) return null
    throw error
  })

/** Negative if `a` is the older. Versions without a number, such as `master`, are builds of the newest source. */
export function compareVersions(a: string, b: string): number {
  const rank = (version: string): number => {
    const [, major = 999, minor = 0, letter = ''] = /(\d+)\.(\d+)([a-z]?)/.exec(version) ?? []
    return (Number(major) * 1000 + Number(minor)) * 1000 + (letter.codePointAt(0) ?? 0)
  }
  return rank(a) - rank(b)
}

export const isSupported = (version: string): boolean => compareVersions(version, OLDEST_TMUX) >= 0

/**
 * tmux 3.6 changed how a client hands over its terminal. Across that change an attach hangs, or crashes the
 * server. Releases from 3.3a to 3.7 on the same side of it work together; of later ones nothing is known.
 */
export function canAttach(client: string, server: string): boolean {
  const side = (version: string): string =>
    compareVersions(version, '3.6') < 0 ? 'before' : compareVersions(version, '3.8') < 0 ? 'after' : version
  return side(client) === side(server)
}

/** `null` if it does not run, or is not tmux. */
export async function readProgram(host: Host, path: string): Promise<TmuxProgram | null> {
  const result = await host.run([path, '-V'], { isBrief: true }).catch((error: NodeJS.ErrnoException) => {
    // The system refused to start it. Any other failure is the host's.
    if (!error.syscall) throw error
  })
  const version = /^(?:tmux|exe) ([\w.-]+)$/.exec(result?.stdout.toString().trim() ?? '')?.[1]
  return result?.code === 0 && version ? { path, version } : null
}

/** Every file named tmux on the host's PATH, in its order. */
export async function tmuxesOnPath(host: Host): Promise<string[]> {
  const { PATH = '' } = await host.environment()
  const paths = PATH.split(':').flatMap((folder) => (folder.startsWith('/') ? join(folder, 'tmux') : []))
  const files = await host.stat(paths)
  return paths.filter((_, at) => files[at]?.kind === 'file')
}

const INSTALL_COMMANDS: [marker: string, command: string][] = [
  ['/etc/debian_version', 'sudo apt install tmux'],
  ['/etc/fedora-release', 'sudo dnf install tmux'],
  ['/etc/arch-release', 'sudo pacman -S tmux'],
  ['/etc/alpine-release', 'sudo apk add tmux'],
  ['/etc/zypp', 'sudo zypper install tmux'],
]

/** The first tmux on the host's PATH. Rejects with a `NoTmuxError` if that will not do. */
export async function systemTmux(host: Host): Promise<TmuxProgram> {
  const [path] = await tmuxesOnPath(host)
  const program = path ? await readProgram(host, path) : null
  if (program && isSupported(program.version)) return program
  const where = host.id === LOCAL_HOST ? '' : ` on ${host.id}`
  const problem = program ? `tmux ${program.version}${where} is too old` : `tmux was not found${where}`
  const markers = await host.stat(INSTALL_COMMANDS.map(([marker]) => marker))
  throw new NoTmuxError(
    `${problem}: Tundra needs ${OLDEST_TMUX} or newer.`,
    INSTALL_COMMANDS[markers.findIndex(Boolean)]?.[1] ?? 'brew install tmux',
  )
}

/** Holds a copy of each tmux that has run a server, in a folder named by its version and its size. */
const copiesDir = (dataDir: string): string => join(dataDir, 'tmux')

export async function keptCopies(host: Host, dataDir: string): Promise<string[]> {
  const [names = []] = await host.listFolders([copiesDir(dataDir)])
  return names.flatMap((name) => (name.startsWith('.') ? [] : join(copiesDir(dataDir), name, 'bin/tmux')))
}

/** The terminal descriptions that come with the bundled tmux, which cannot read the system's. */
export const terminfoOf = (path: string): string => join(dirname(dirname(path)), 'terminfo')

/**
 * Copies a tmux into the data dir, where neither an upgrade of the system nor moving the app takes it from a
 * running server. With `folder`, that whole folder is copied. Gives `null` if the copy cannot be made or run.
 */
async function keepCopy(
  host: Host,
  dataDir: string,
  { path, version }: TmuxProgram,
  folder?: string,
): Promise<TmuxProgram | null> {
  const home = join(copiesDir(dataDir), `${version}-${(await stat(path)).size}`)
  const copy = { path: join(home, 'bin/tmux'), version }
  const isKept = async (): Promise<boolean> => (await host.stat([copy.path]))[0] !== null
  if (await isKept()) return copy
  let staged = ''
  try {
    makeFolder(copiesDir(dataDir))
    staged = await mkdtemp(join(copiesDir(dataDir), '.new-'))
    await cp(folder ?? path, folder ? staged : join(staged, 'bin/tmux'), {
      recursive: true,
      dereference: true,
    })
    await chmod(join(staged, 'bin/tmux'), 0o700)
    if ((await readProgram(host, join(staged, 'bin/tmux')))?.version !== version) return null
    await rename(staged, home)
    return copy
  } catch (error) {
    // The system refuses if the disk is full, or if another process has just made the same copy.
    if (!(error as NodeJS.ErrnoException).code) throw error
    return (await isKept()) ? copy : null
  } finally {
    if (staged) await rm(staged, { recursive: true, force: true })
  }
}

async function bundledTmux(host: Host, dataDir: string, appDir: string): Promise<TmuxProgram | null> {
  const folder = join(appDir, 'vendor/tmux', `${process.platform}-${process.arch}`)
  const path = join(folder, 'bin/tmux')
  const [version] = await host.readFiles([join(folder, 'VERSION')])
  if (!version) return null
  return (await keepCopy(host, dataDir, { path, version }, folder)) ?? readProgram(host, path)
}

export interface TmuxChoice extends TmuxProgram {
  source: 'the tmuxPath setting' | 'bundled' | "the system's"
  /** Why the tmux that the setting names is not the one in use. */
  settingProblem: string | null
}

/** The tmux for new terminals on this machine: the one that the setting names, else ours, else the system's. */
export async function chooseTmux(
  host: Host,
  { dataDir, home }: HostInfo,
  { tmuxPath, appDir }: { tmuxPath: string | null; appDir: string },
): Promise<TmuxChoice> {
  const kept = async (program: TmuxProgram): Promise<TmuxProgram> =>
    (await keepCopy(host, dataDir, program)) ?? program
  let settingProblem: string | null = null
  if (tmuxPath) {
    const path = resolve(home, tmuxPath.replace(/^~(?=\/)/, '.'))
    const named = await readProgram(host, path)
    if (named && isSupported(named.version))
      return { ...(await kept(named)), source: 'the tmuxPath setting', settingProblem }
    settingProblem = named
      ? `"tmuxPath" names tmux ${named.version}, and Tundra needs ${OLDEST_TMUX} or newer.`
      : `"tmuxPath" names ${path}, which is not a tmux that runs.`
  }
  const bundled = await bundledTmux(host, dataDir, appDir)
  if (bundled) return { ...bundled, source: 'bundled', settingProblem }
  return { ...(await kept(await systemTmux(host))), source: "the system's", settingProblem }
}
