// Merges are worked out in git's object store. A checkout only ever moves forward to a finished commit.
import { type Git, splitAtNul, USE_INDEX_COPY } from './git'

const MOST_NAMED = 10

/** For commits that only Tundra sees, which must not need the user's name. */
const OURS = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'Tundra'],
    [`GIT_${role}_EMAIL`, 'tundra@localhost'],
  ]),
)

function namePaths(paths: string[]): string {
  const more = paths.length > MOST_NAMED ? ` and ${paths.length - MOST_NAMED} more` : ''
  return paths.slice(0, MOST_NAMED).join(', ') + more
}

/** Untracked folders that are repositories of their own. git would store a pointer to each, and none of its files. */
async function nestedRepositories(git: Git): Promise<string[]> {
  const untracked = splitAtNul(await git.run(['ls-files', '-z', '--others', '--exclude-standard']))
  return untracked.filter((path) => path.endsWith('/'))
}

const allBut = (paths: string[]): string[] => ['.', ...paths.map((path) => `:(exclude,literal)${path}`)]

export interface WorkingState {
  head: string
  /** A child of `head` with what is staged. While conflicts are unresolved, nothing counts as staged. */
  staged: string
  /** A child of `staged` with all files that are not ignored. */
  files: string
  hasUncommitted: boolean
  nested: string[]
}

/** Commits the state of a worktree to no branch. Its index and files stay as they are. */
export async function captureState(git: Git): Promise<WorkingState> {
  const nested = await nestedRepositories(git)
  const script = `${USE_INDEX_COPY}
head=$(git rev-parse HEAD)
old=$(git rev-parse "$head^{tree}")
tree=$(git write-tree 2>/dev/null) || tree=$old
staged=$(git commit-tree -p "$head" -m 'Staged changes' "$tree")
git -c core.safecrlf=false add --all --sparse -- "$@"
tree=$(git write-tree)
files=$(git commit-tree -p "$staged" -m 'Uncommitted work' "$tree")
echo "$head" "$staged" "$files" "$old" "$tree"`
  const [head = '', staged = '', files = '', old, tree] = (
    await git.script(script, allBut(nested), { env: OURS })
  ).split(' ')
  return { head, staged, files, hasUncommitted: old !== tree, nested }
}

/** A commit that only holds these others in reach. */
export function commitHolding(git: Git, commits: string[], message: string): Promise<string> {
  const parents = [...new Set(commits)].flatMap((commit) => ['-p', commit])
  return git.run(['commit-tree', ...parents, `${commits[0]}^{tree}`], { input: message, env: OURS })
}

/** Rejects while a merge has conflicts left, or a rebase is under way. Gives the branch. */
export async function requireSettled(git: Git): Promise<string> {
  const [branch, unmerged] = await Promise.all([git.branch(), git.run(['ls-files', '-z', '--unmerged'])])
  if (!branch) throw new Error(`${git.folder} is on no branch, as during a rebase. Finish that first.`)
  const paths = [...new Set(splitAtNul(unmerged).map((entry) => entry.replace(/^[^\t]*\t/, '')))]
  if (paths.length > 0) throw new Error(`${git.folder} has unresolved conflicts in ${namePaths(paths)}`)
  return branch
}

/** As `git add -A; git commit` does, with the user's hooks. */
export async function commitAll(git: Git, { nested }: WorkingState, message: string): Promise<void> {
  await git.run(['add', '--all', '--', ...allBut(nested)])
  await git.run(['commit', '--quiet', '--file=-'], { input: message })
}

export interface Trial {
  tree: string
  conflicts: string[]
  /** The merge would leave `ours` as it is. This also holds after a squash, which leaves no ancestry. */
  addsNothing: boolean
}

export async function tryMerge(git: Git, ours: string, theirs: string): Promise<Trial> {
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs]
  const [{ code, stdout, stderr }, before] = await Promise.all([
    git.attempt(args),
    git.ask('rev-parse', `${ours}^{tree}`),
  ])
  const [tree, ...conflicts] = splitAtNul(stdout.toString())
  if (code === 129) throw new Error('Checking a merge needs git 2.38 or later')
  if (!tree) throw new Error(`git: ${stderr.trim()}`)
  if (code !== 0 && conflicts.length === 0) conflicts.push('a folder that both sides have moved')
  return { tree, conflicts, addsNothing: code === 0 && tree === before }
}

export const isAncestor = async (git: Git, older: string, newer: string): Promise<boolean> =>
  (await git.attempt(['merge-base', '--is-ancestor', older, newer])).code === 0

/** A commit in the user's name, signed if theirs are. */
export async function commitTree(
  git: Git,
  tree: string,
  parents: string[],
  message: string,
): Promise<string> {
  const sign = (await git.ask('config', '--type=bool', 'commit.gpgSign')) === 'true' ? ['-S'] : []
  return git.run(['commit-tree', ...sign, ...parents.flatMap((id) => ['-p', id]), tree], {
    input: `${message}\n`,
  })
}

/** Rejects if the checkout has uncommitted or untracked files among those that `tree` would change. */
export async function requireNothingInTheWay(git: Git, tree: string): Promise<void> {
  const [status, changing] = await Promise.all([
    git.run(['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all']),
    git.run(['diff-tree', '-r', '-z', '--name-only', '--no-renames', 'HEAD', tree]),
  ])
  const dirty = new Set(splitAtNul(status).map((entry) => entry.slice(3)))
  const paths = splitAtNul(changing).filter((path) => dirty.has(path))
  if (paths.length > 0)
    throw new Error(
      `${git.folder} has uncommitted work in the way: ${namePaths(paths)}. Commit it or put it aside first.`,
    )
}

/** git refuses, and changes nothing, if this would overwrite any file that it does not have, even an ignored one. */
export async function moveCheckoutTo(git: Git, commit: string): Promise<void> {
  await git.run([
    'merge',
    '--quiet',
    '--ff-only',
    '--no-squash',
    '--no-autostash',
    '--no-overwrite-ignore',
    commit,
  ])
}

/** For a branch that is not checked out. Unlike `update-ref`, a fetch refuses one that is being rebased. */
export async function moveBranchTo(git: Git, branch: string, commit: string): Promise<void> {
  const alone = [
    '--no-write-fetch-head',
    '--no-tags',
    '--no-auto-gc',
    '--no-recurse-submodules',
    '--no-prune',
  ]
  await git.run(['fetch', '--quiet', ...alone, '.', `${commit}:refs/heads/${branch}`])
}
