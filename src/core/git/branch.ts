// The branch that a folder has checked out. It is read from git's files, so that no process is started for it.
import { dirname, isAbsolute, join, resolve } from 'node:path'
import { boundedLine } from '../../shared/one-line'
import type { Host } from '../hosts/host'

const LONGEST_BRANCH = 120
/** Both HEAD and a worktree's `.git` hold one line. */
const LARGEST_FILE = 4096
/** What HEAD names in a repository that keeps its refs in a reftable. */
const NOT_A_BRANCH = '.invalid'

/** The branch that the text of HEAD names, or the short id of a detached commit. */
export function parseHead(text: string): string | null {
  const [, branch, commit] =
    /^(?:ref: *refs\/heads\/(\S+)|([\da-f]{7})[\da-f]{33,57})$/.exec(text.trim()) ?? []
  return (branch !== NOT_A_BRANCH && boundedLine(branch ?? commit ?? '', LONGEST_BRANCH)) || null
}

/** Where a `.git` could be for this folder, nearest first. */
function placesAbove(folder: string): string[] {
  if (!isAbsolute(folder)) return []
  return [join(folder, '.git'), ...(dirname(folder) === folder ? [] : placesAbove(dirname(folder)))]
}

/** The text of those paths that are small plain files. Reading a named pipe would never end. */
async function readSmallFiles(host: Host, paths: string[]): Promise<Map<string, string>> {
  const infos = await host.stat(paths)
  const small = paths.filter((_, at) => infos[at]?.kind === 'file' && infos[at].size <= LARGEST_FILE)
  const texts = await host.readFiles(small)
  return new Map(small.map((path, at) => [path, texts[at] ?? '']))
}

/** The branch of each folder; `null` outside a repository. The number of round trips does not grow with theirs. */
export async function readBranches(host: Host, folders: string[]): Promise<(string | null)[]> {
  const placesOf = new Map([...new Set(folders)].map((folder) => [folder, placesAbove(folder)]))
  const places = [...new Set([...placesOf.values()].flat())]
  const infos = await host.stat(places)
  const found = places.filter((_, at) => infos[at])
  // In a worktree or a submodule, `.git` is a file that names the real folder.
  const pointers = await readSmallFiles(
    host,
    places.filter((_, at) => infos[at]?.kind === 'file'),
  )
  const headOf = new Map(
    found.map((place) => {
      const target = /^gitdir: (.+)/.exec(pointers.get(place)?.trim() ?? '')?.[1]
      return [place, join(target ? resolve(dirname(place), target) : place, 'HEAD')]
    }),
  )
  const heads = await readSmallFiles(host, [...headOf.values()])
  return folders.map((folder) => {
    const head = placesOf
      .get(folder)
      ?.map((place) => heads.get(headOf.get(place) ?? ''))
      .find((text) => text !== undefined)
    return parseHead(head ?? '')
  })
}
