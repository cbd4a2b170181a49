// Where a repository is, what it has checked out, and what a name in it stands for.
import { resolve } from 'node:path'
import { LOCAL_HOST } from '../../shared/session'
import type { Host } from '../hosts/host'
import { Git } from './git'

export interface Worktree {
  path: string
  head: string | null
  branch: string | null
}

export interface Checkout {
  /** The top of the worktree that holds the folder. */
  top: string
  /** The repository's main worktree, which names the repository. */
  repo: string
}

function parseWorktrees(listing: string): Worktree[] {
  return listing.split('\n\n').flatMap((entry) => {
    const field = (name: string): string | null => new RegExp(`^${name}(.+)`, 'm').exec(entry)?.[1] ?? null
    const path = field('worktree ')
    return path ? { path, head: field('HEAD '), branch: field('branch refs/heads/') } : []
  })
}

/** The main one comes first. None if the repository has gone. */
export async function listWorktrees(git: Git): Promise<Worktree[]> {
  return parseWorktrees((await git.ask('worktree', 'list', '--porcelain')) ?? '')
}

export async function fullPath(host: Host, path: string): Promise<string> {
  return resolve((await host.info()).home, path.replace(/^~(?=\/|$)/, '.'))
}

/** Rejects, with the cause, unless the folder is in a repository. */
export async function findCheckout(host: Host, path: string): Promise<Checkout> {
  const folder = await fullPath(host, path)
  const git = new Git(host, folder, true)
  const question = ['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-dir', '--git-common-dir']
  const [top, gitDir, commonDir] = (await git.ask(...question))?.split('\n') ?? []
  if (!top) {
    const where = host.id === LOCAL_HOST ? folder : `${folder} on ${host.id}`
    if (!(await host.stat([folder]))[0]) throw new Error(`There is no folder ${where}`)
    const { stderr } = await git.attempt(question, { env: { LC_ALL: 'C' } })
    const cause = /not a git repository \(/.test(stderr) ? '' : ` that can be used. ${stderr.trim()}`
    throw new Error(`${where} is not a git repository${cause}`)
  }
  if (gitDir === commonDir) return { top, repo: top }
  const main = (await listWorktrees(git))[0]?.path ?? top
  // For a submodule, git lists its data and not its files. A bare repository has only its data.
  return { top, repo: (await new Git(host, main).ask('rev-parse', '--show-toplevel')) ?? main }
}

export interface Base {
  /** As the user would write it. */
  name: string
  /** The full name of a branch or a tag, or else the commit. */
  ref: string
  commit: string
}

export async function resolveBase(git: Git, wanted = 'HEAD'): Promise<Base> {
  const commit = await git.commitOf(wanted)
  if (!commit && !(await git.commitOf('HEAD')))
    throw new Error(`${git.folder} has no commits yet. Make the first one, and try again.`)
  if (!commit) throw new Error(`${git.folder} has no branch, tag or commit named "${wanted}"`)
  const ref = await git.ask('rev-parse', '--verify', '--symbolic-full-name', '--end-of-options', wanted)
  if (!ref?.startsWith('refs/')) return { name: commit.slice(0, 10), ref: commit, commit }
  return { name: ref.replace(/^refs\/(heads|remotes|tags)\//, ''), ref, commit }
}

/** What a worktree that is no task is compared with: the main line, or on that line itself what was last pushed. */
export async function guessBase(git: Git): Promise<Base> {
  const [branch, ofRemote] = await Promise.all([
    git.branch(),
    git.ask('symbolic-ref', '--quiet', '--short', 'refs/remotes/origin/HEAD'),
  ])
  const mainLines = [...(ofRemote ? [ofRemote.replace(/^origin\//, '')] : []), 'main', 'master']
  const candidates = mainLines.includes(branch ?? '')
    ? ['@{upstream}']
    : mainLines.flatMap((name) => [`refs/heads/${name}`, `refs/remotes/origin/${name}`])
  for (const name of candidates) if (await git.commitOf(name)) return resolveBase(git, name)
  return resolveBase(git)
}

/** The local branches, the latest first. */
export async function listBranches(git: Git): Promise<string[]> {
  const names = await git.ask(
    'for-each-ref',
    '--sort=-committerdate',
    '--format=%(refname:lstrip=2)',
    'refs/heads',
  )
  return names ? names.split('\n') : []
}

/** Why a new branch cannot have this name; `null` if it can. */
export async function whyNoBranch(git: Git, name: string): Promise<string | null> {
  const [isValid, branches] = await Promise.all([
    git.ask('check-ref-format', `refs/heads/${name}`),
    listBranches(git),
  ])
  if (isValid === null || /^(-|HEAD$|@$)/.test(name))
    return `git refuses ${JSON.stringify(name)} as the name of a branch. Use letters, digits and dashes.`
  if (branches.includes(name)) return `A branch named "${name}" already exists`
  const clash = branches.find((other) => other.startsWith(`${name}/`) || name.startsWith(`${other}/`))
  return clash ? `git cannot have a branch "${name}" beside the existing "${clash}"` : null
}
