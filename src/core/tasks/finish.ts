// Committing, updating, merging and publishing a task's work.
import { join } from 'node:path'
import type { MergeResult } from '../../shared/tasks'
import type { Log } from '../diagnostics/log'
import { Git } from '../git/git'
import {
  captureState,
  commitAll,
  commitTree,
  isAncestor,
  moveBranchTo,
  moveCheckoutTo,
  requireNothingInTheWay,
  requireSettled,
  tryMerge,
} from '../git/merging'
import { listWorktrees } from '../git/repository'
import type { Site } from './steps'

const LONGEST_SUBJECT = 72
const GH_MS = 120_000

/** The first line of the prompt, if that is short, and otherwise the task's name. */
async function defaultMessage({ task, host, dir }: Site): Promise<string> {
  const [prompt] = await host.readFiles([join(dir, 'prompt')])
  const line = prompt?.split('\n', 1)[0]?.trim()
  return line && line.length <= LONGEST_SUBJECT ? line : task.name
}

/** The local branch that a task goes into. For a base such as origin/main, that is main. */
const targetOf = ({ task }: Site): string | undefined =>
  /^refs\/(?:heads|remotes\/[^/]+)\/(.+)$/.exec(task.base.ref)?.[1]

/** False if there was nothing to commit. */
export async function commitTask(site: Site, message?: string): Promise<boolean> {
  await requireSettled(site.worktree)
  const state = await captureState(site.worktree)
  if (state.hasUncommitted)
    await commitAll(site.worktree, state, message?.trim() || (await defaultMessage(site)))
  return state.hasUncommitted
}

/** Merges the base into the task. Uncommitted work stays as it is, or else nothing is done. */
export async function updateTask({ task, worktree }: Site): Promise<MergeResult> {
  const into = await requireSettled(worktree)
  const [base, state] = await Promise.all([worktree.commitOf(task.base.ref), captureState(worktree)])
  if (!base) throw new Error(`Its base, ${task.base.name}, no longer exists`)
  const result = { into, conflicts: [], committed: false }
  if (await isAncestor(worktree, base, state.head)) return { ...result, outcome: 'nothing-to-merge' }
  const trials = await Promise.all([state.head, state.files].map((ours) => tryMerge(worktree, ours, base)))
  const conflicts = [...new Set(trials.flatMap((trial) => trial.conflicts))]
  if (conflicts.length > 0) return { ...result, outcome: 'conflicts', conflicts }
  const { tree } = trials[0]!
  await requireNothingInTheWay(worktree, tree)
  const commit = (await isAncestor(worktree, state.head, base))
    ? base
    : await commitTree(worktree, tree, [state.head, base], `Merge ${task.base.name} into ${into}`)
  await moveCheckoutTo(worktree, commit)
  return { ...result, outcome: 'merged' }
}

export interface MergeOptions {
  squash?: boolean
  /** For the commit of uncommitted work, and for a squash. */
  message?: string
  /** Only says what would happen. */
  isTrial?: boolean
}

/** Merges the task into its base, with its uncommitted work, since that is what its review shows. */
export async function mergeTask(
  site: Site,
  { squash, message, isTrial }: MergeOptions,
  log: Log,
): Promise<MergeResult> {
  const { task, host, repo, worktree } = site
  const into = targetOf(site)
  const base = into && (await repo.commitOf(`refs/heads/${into}`))
  if (!into || !base)
    throw new Error(`Its base, ${task.base.name}, is no local branch that it could be merged into`)
  const branch = await requireSettled(worktree)
  if (branch === into) throw new Error(`${task.worktree} is on ${into} itself`)
  const state = await captureState(worktree)
  const trial = await tryMerge(repo, base, state.files)
  const result = { into, conflicts: trial.conflicts, committed: false }
  if (trial.conflicts.length > 0) return { ...result, outcome: 'conflicts' }
  if (trial.addsNothing) return { ...result, outcome: 'nothing-to-merge' }

  const path = (await listWorktrees(repo)).find((each) => each.branch === into)?.path
  const checkout = path === undefined ? null : new Git(host, path)
  if (checkout) await requireSettled(checkout).then(() => requireNothingInTheWay(checkout, trial.tree))
  const merged = { ...result, outcome: 'merged', committed: state.hasUncommitted } as const
  if (isTrial) return merged

  const text = message?.trim() || (await defaultMessage(site))
  if (state.hasUncommitted) await commitAll(worktree, state, text)
  // A hook or the agent may have changed the files since the trial.
  const tip = await worktree.run(['rev-parse', 'HEAD'])
  const { tree, conflicts } = await tryMerge(repo, base, tip)
  if (conflicts.length > 0) return { ...merged, outcome: 'conflicts', conflicts }
  const commit = squash
    ? await commitTree(repo, tree, [base], text)
    : (await isAncestor(repo, base, tip))
      ? tip
      : await commitTree(repo, tree, [base, tip], `Merge branch '${branch}' into ${into}`)
  await (checkout ? moveCheckoutTo(checkout, commit) : moveBranchTo(repo, into, commit))
  // A squash leaves no ancestry, so the task would go on showing its changes, and later conflict with them.
  if (squash)
    await commitTree(worktree, tree, [tip, commit], `Merge ${into} into ${branch}`)
      .then((joined) => moveCheckoutTo(worktree, joined))
      .catch(log.warn)
  return merged
}

/** Pushes what is committed, and gives the name of the remote. */
export async function pushTask({ worktree }: Site): Promise<string> {
  const branch = await requireSettled(worktree)
  const remotes = (await worktree.run(['remote'])).split('\n').filter(Boolean)
  const chosen =
    (await worktree.ask('config', `branch.${branch}.pushRemote`)) ??
    (await worktree.ask('config', 'remote.pushDefault'))
  const remote = chosen ?? (remotes.includes('origin') ? 'origin' : remotes[0])
  if (!remote) throw new Error('The repository has no remote to push to')
  const ref = `refs/heads/${branch}`
  await worktree.run(['push', '--quiet', '--set-upstream', '--', remote, `${ref}:${ref}`], {
    startsDaemon: true,
  })
  return remote
}

/** Pushes, and gives the address of the new pull request. */
export async function openPullRequest(site: Site): Promise<string> {
  const { host, worktree, task } = site
  if ((await host.run(['gh', '--version'])).code === 127)
    throw new Error(
      'Opening a pull request needs gh, the GitHub CLI, which is not installed. Nothing was pushed.',
    )
  await pushTask(site)
  const [branch, base] = [await requireSettled(worktree), targetOf(site)]
  const { code, stdout, stderr } = await host.run(
    ['gh', 'pr', 'create', '--fill', `--head=${branch}`, ...(base ? [`--base=${base}`] : [])],
    {
      cwd: task.worktree,
      env: { ...(await host.environment()), GH_PROMPT_DISABLED: '1' },
      timeoutMs: GH_MS,
    },
  )
  if (code !== 0) throw new Error(`The branch was pushed, but gh opened no pull request: ${stderr.trim()}`)
  return stdout.toString().trim().split('\n').at(-1) ?? ''
}
