// What a worktree has changed since its merge base: commits, uncommitted work and untracked files together.
import { isUtf8 } from 'node:buffer'
import { join } from 'node:path'
import { formatFileSize } from '../../shared/memory'
import { type FileChange, type FileDiff, LARGEST_SHOWN_BYTES } from '../../shared/review'
import { type Git, splitAtNul, USE_INDEX_COPY } from './git'
import type { Base } from './repository'

export interface Change extends FileChange {
  /** The file as it is in the merge base. */
  oldBlob: string | null
  /** It became executable, say. */
  hasNewMode: boolean
}

export interface Listing {
  branch: string | null
  changes: Change[]
}

/**
 * $1 is the base, and $2 the commit to fall back on if that has been deleted. Untracked files are entered in a copy
 * of the index, by name alone, so that git counts their lines and sees renames among them. A repository with no
 * commit inside the worktree cannot be entered, and must not hide the rest.
 */
const PREPARE = `from=$(git merge-base "$1" HEAD 2>/dev/null) || from=$2
shift 2
${USE_INDEX_COPY}
git add --intent-to-add --ignore-errors . >/dev/null 2>&1 || :
diff() { git -c diff.autoRefreshIndex=true diff --no-ext-diff --no-textconv --no-color -M "$from" "$@"; }`

const STATUSES: Partial<Record<string, Change['status']>> = { A: 'added', D: 'deleted', R: 'renamed' }
const KINDS: Partial<Record<string, Change['kind']>> = { '120000': 'link', '160000': 'submodule' }
const NO_MODE = '000000'

/** Reads the fields of `git diff --raw --numstat -z`: a raw entry for each file, and then the counts. */
export function parseChanges(fields: string[]): Change[] {
  const changes = new Map<string, Change>()
  let at = 0
  const next = (): string => fields[at++] ?? ''
  while (fields[at]?.startsWith(':')) {
    const [oldMode = '', newMode = '', oldBlob = '', , letters = ''] = next().slice(1).split(' ')
    const status = STATUSES[letters.charAt(0)] ?? 'modified'
    const oldPath = status === 'renamed' ? next() : null
    const path = next()
    changes.set(path, {
      path,
      oldPath,
      status,
      kind: KINDS[newMode === NO_MODE ? oldMode : newMode] ?? 'text',
      added: 0,
      removed: 0,
      oldBlob: oldMode === NO_MODE ? null : oldBlob,
      hasNewMode: oldMode !== newMode && ![oldMode, newMode].includes(NO_MODE),
    })
  }
  while (at < fields.length) {
    const [, added, removed, name] = /^(\S+)\t(\S+)\t(.*)$/s.exec(next()) ?? []
    // A rename has its two names in fields of their own.
    const change = changes.get(name || (next(), next()))
    if (change && added === '-') change.kind = 'binary'
    else if (change) Object.assign(change, { added: Number(added) || 0, removed: Number(removed) || 0 })
  }
  return [...changes.values()]
}

export async function listChanges(git: Git, base: Base): Promise<Listing> {
  const script = `${PREPARE}
printf '%s\\0' "$(git symbolic-ref --quiet HEAD)"
diff --raw --numstat --no-abbrev -z --`
  const [head = '', ...fields] = splitAtNul(await git.script(script, [base.ref, base.commit]))
  return { branch: head.replace(/^refs\/heads\//, '') || null, changes: parseChanges(fields) }
}

export function totalsOf(changes: FileChange[]): { files: number; added: number; removed: number } {
  const sum = (key: 'added' | 'removed'): number => changes.reduce((all, change) => all + change[key], 0)
  return { files: changes.length, added: sum('added'), removed: sum('removed') }
}

/** The changes as a patch, for these paths or for all. */
export function readPatch(git: Git, base: Base, paths: string[] = []): Promise<string> {
  const script = `${PREPARE}\ndiff --src-prefix=a/ --dst-prefix=b/ -- "$@"`
  return git.script(script, [base.ref, base.commit, ...paths.map((path) => `:(literal)${path}`)])
}

const unshown = (note: string): FileDiff => ({ text: null, note })

/** Both sides of one file. A link is never followed. */
export async function readFileDiff(git: Git, change: Change): Promise<FileDiff> {
  const { host } = git
  const { kind, oldBlob, status } = change
  const path = join(git.folder, change.path)
  if (kind === 'submodule')
    return unshown('This is a repository of its own. Review it from a terminal inside it.')
  const isThere = status !== 'deleted'
  const [[file], oldSize] = await Promise.all([
    isThere && kind !== 'link' ? host.stat([path]) : [],
    oldBlob && git.ask('cat-file', '-s', oldBlob),
  ])
  if (isThere && kind !== 'link' && file?.kind !== 'file')
    return unshown(
      change.path.includes('\ufffd')
        ? 'Its name is not UTF-8, so it cannot be opened here.'
        : 'It has just been removed.',
    )
  const size = file?.size ?? 0
  if (kind === 'binary')
    return unshown(`A binary file of ${formatFileSize(isThere ? size : Number(oldSize))}.`)
  const largest = Math.max(size, Number(oldSize))
  if (largest > LARGEST_SHOWN_BYTES)
    return unshown(
      `At ${formatFileSize(largest)} it is too large to show. The limit is ${formatFileSize(LARGEST_SHOWN_BYTES)}.`,
    )

  const readLink = async (): Promise<Buffer> => Buffer.from((await host.readLinks([path]))[0] ?? '')
  const sides = await Promise.all([
    oldBlob === null ? null : git.attempt(['cat-file', 'blob', oldBlob]).then(({ stdout }) => stdout),
    !isThere ? null : kind === 'link' ? readLink() : host.readBytes(path, 0, size),
  ])
  const [before = '', after = ''] = sides.map((bytes) => new TextDecoder().decode(bytes ?? undefined))
  const notes = [
    kind === 'link' && 'A symbolic link.',
    change.hasNewMode && 'Its mode has changed.',
    sides.some((bytes) => bytes && !isUtf8(bytes)) && 'It is not UTF-8, so some characters show as \ufffd.',
    before !== after &&
      before.replaceAll('\r', '') === after.replaceAll('\r', '') &&
      'Only its line endings have changed.',
  ]
  return { text: { before, after }, note: notes.filter(Boolean).join(' ') || null }
}
