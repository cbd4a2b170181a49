// The files that git does not keep: copying them into a new worktree, and packing them before one is removed.
import { join } from 'node:path'
import ignore from 'ignore'
import { type Git, splitAtNul } from './git'

/** A folder that is ignored as a whole is one entry, which ends in a slash. */
async function listIgnored(git: Git): Promise<string[]> {
  const status = [
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--ignored=matching',
    '--untracked-files=normal',
  ]
  return splitAtNul(await git.run(status)).flatMap((entry) => (entry.startsWith('!! ') ? entry.slice(3) : []))
}

const asInput = (paths: string[]): string => paths.map((path) => `./${path}\0`).join('')

/** Writes these paths of a folder to an archive that only the user can read. */
export async function pack(git: Git, paths: string[], archive: string, folder = '.'): Promise<void> {
  if (paths.length === 0) return git.host.remove([archive])
  await git.script('umask 077; cd "$2"; tar -cf "$1" --null -T -', [archive, folder], {
    input: asInput(paths),
  })
}

/** Does nothing if there is no such archive. */
export async function unpack(git: Git, archive: string, folder = '.'): Promise<void> {
  await git.script('[ ! -f "$1" ] || { cd "$2"; tar -xpf "$1"; }', [archive, folder])
}

/**
 * Copies the ignored files that these patterns, written as in .gitignore, select. An ignored folder is not searched,
 * so a file in one has to be named in full. Links are left out, and nothing is overwritten.
 */
export async function copyIgnored(from: Git, to: string, patterns: string[], archive: string): Promise<void> {
  if (patterns.length === 0) return
  const { host } = from
  const ignored = await listIgnored(from)
  const named = patterns
    .map((pattern) => pattern.trim().replace(/^\//, ''))
    .filter((path) => ignore.isPathValid(path) && !path.split('/').includes('..'))
    .filter((path) => ignored.some((folder) => folder.endsWith('/') && path.startsWith(folder)))
  const wanted = ignore({ ignorecase: false }).add(patterns)
  const paths = [...new Set([...ignored.filter((path) => wanted.ignores(path)), ...named])]
  const inside = (folder: string): string[] => paths.map((path) => join(folder, path))
  const [sources, links, taken] = await Promise.all([
    host.stat(inside(from.folder)),
    host.readLinks(inside(from.folder)),
    host.stat(inside(to)),
  ])
  try {
    await pack(
      from,
      paths.filter((_, at) => sources[at] && !links[at] && !taken[at]),
      archive,
    )
    await unpack(from, archive, to)
  } finally {
    await host.remove([archive])
  }
}

export interface Sized {
  path: string
  bytes: number
}

/** A worktree's ignored files and folders: the smallest, up to `budget` bytes in all, and the rest. */
export async function sortIgnored(
  git: Git,
  budget: number,
): Promise<{ fitting: Sized[]; tooLarge: Sized[] }> {
  const paths = await listIgnored(git)
  const folders = paths.filter((path) => path.endsWith('/'))
  const measure = `xargs -0 sh -c 'for path; do size=$(du -sk "$path" 2>/dev/null); echo "\${size%%[!0-9]*}"; done' sh`
  const [infos, printed] = await Promise.all([
    git.host.stat(paths.map((path) => join(git.folder, path))),
    folders.length > 0 ? git.script(measure, [], { input: asInput(folders) }) : '',
  ])
  const kibibytes = printed.split('\n').map(Number)
  const sized = paths
    .map((path, at) => ({
      path,
      bytes: path.endsWith('/') ? (kibibytes.shift() ?? 0) * 1024 : (infos[at]?.size ?? 0),
    }))
    .sort((a, b) => a.bytes - b.bytes)
  let total = 0
  const fitting = sized.filter(({ bytes }) => (total += bytes) <= budget)
  return { fitting, tooLarge: sized.slice(fitting.length) }
}

/** Tracked paths whose changes no commit would hold: submodules, and files that git was told not to look at. */
export async function listUnwatched(git: Git): Promise<string[]> {
  const entries = splitAtNul(await git.run(['ls-files', '-z', '-v', '--stage']))
  const paths = entries
    .filter((entry) => /^([a-zS] |. 160000)/.test(entry))
    .map((entry) => entry.replace(/^[^\t]*\t/, ''))
  const infos = await git.host.stat(paths.map((path) => join(git.folder, path)))
  return paths.filter((_, at) => infos[at])
}
