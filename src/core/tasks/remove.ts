// Removing a task so that it can be restored. Commits and files stay under a private ref, and the rest in archives.
import { join } from 'node:path'
import { KEPT_IGNORED, type RemovalPlan } from '../../shared/tasks'
import { listUnwatched, pack, sortIgnored, unpack } from '../git/ignored-files'
import { captureState, commitHolding, isAncestor, tryMerge } from '../git/merging'
import { listWorktrees } from '../git/repository'
import { type TaskRecord, writeTask } from '../git/task-records'
import { freeFolder, whyNoTask } from './start'
import {
  addWorktree,
  closeSessions,
  completeRemoval,
  freePort,
  keptRef,
  lookUp,
  mendingOnFailure,
  type Parts,
  sessionsOf,
  type Site,
  siteOf,
  thisProcess,
  trashOf,
  withNamesLock,
} from './steps'

const IGNORED_BYTES = KEPT_IGNORED.mebibytes * 2 ** 20
const IGNORED_MS = KEPT_IGNORED.days * 24 * 60 * 60_000

/** Only `ignored` has a limit. The others hold work: repositories inside the worktree, and their commits. */
const archivesOf = ({ dir }: Site): Record<'ignored' | 'unwatched' | 'modules', string> => ({
  ignored: join(dir, 'ignored.tar'),
  unwatched: join(dir, 'unwatched.tar'),
  modules: join(dir, 'modules.tar'),
})

/** Whether the base has all that the task has changed. */
export async function isMerged(site: Site): Promise<boolean> {
  const { task, repo, worktree } = site
  const { listed, isThere } = await lookUp(site)
  const state = isThere ? await captureState(worktree) : null
  if (state && state.nested.length > 0) return false
  const tips = [
    state?.hasUncommitted ? state.files : listed?.head,
    await repo.commitOf(`refs/heads/${task.branch}`),
  ]
  // A task that began at origin/main is merged into main.
  const refs = new Set([task.base.ref, task.base.ref.replace(/^refs\/remotes\/[^/]+/, 'refs/heads')])
  const found = (await Promise.all([...refs].map((ref) => repo.commitOf(ref)))).filter(
    (commit) => commit !== null,
  )
  const isIn = async (tip: string, base: string): Promise<boolean> =>
    (await isAncestor(repo, tip, base)) || (await tryMerge(repo, base, tip)).addsNothing
  for (const tip of new Set(tips.filter((commit) => typeof commit === 'string'))) {
    const answers = await Promise.all(
      (found.length > 0 ? found : [task.base.commit]).map((base) => isIn(tip, base)),
    )
    if (!answers.includes(true)) return false
  }
  return true
}

export async function planRemoval(site: Site): Promise<RemovalPlan> {
  const { isThere } = await lookUp(site)
  const [merged, ignored] = await Promise.all([
    isMerged(site),
    isThere ? sortIgnored(site.worktree, IGNORED_BYTES) : null,
  ])
  return { isMerged: merged, tooLarge: ignored?.tooLarge ?? [] }
}

/** Packs what no commit holds. */
async function packFiles(
  site: Site,
  nested: string[],
): Promise<{ hasIgnored: boolean } & Pick<RemovalPlan, 'tooLarge'>> {
  const { host, worktree, dir } = site
  const archives = archivesOf(site)
  const [{ fitting, tooLarge }, unwatched, gitDir] = await Promise.all([
    sortIgnored(worktree, IGNORED_BYTES),
    listUnwatched(worktree),
    worktree.run(['rev-parse', '--absolute-git-dir']),
    host.makeFolder(dir),
  ])
  const [modules] = await host.stat([join(gitDir, 'modules')])
  await pack(
    worktree,
    fitting.map(({ path }) => path),
    archives.ignored,
  )
  await pack(worktree, [...nested, ...unwatched], archives.unwatched)
  await pack(worktree, modules ? ['modules'] : [], archives.modules, gitDir)
  return { hasIgnored: fitting.length > 0, tooLarge }
}

/** Gives the ignored files that were too large to keep. A folder that git no longer knows is left where it is. */
export async function removeTask(parts: Parts, site: Site): Promise<RemovalPlan['tooLarge']> {
  const { installation } = parts
  const { task, host, repo, worktree } = site
  // First, so that nothing writes to the worktree while it is being kept.
  const sessions = await sessionsOf(parts, task)
  await closeSessions(parts, sessions)

  const { listed, isThere } = await lookUp(site)
  const state = isThere ? await captureState(worktree) : null
  const { hasIgnored = false, tooLarge = [] } = state ? await packFiles(site, state.nested) : {}
  const head = state?.head ?? listed?.head
  const work = head
    ? { head, branch: listed?.branch ?? null, staged: state?.staged ?? head, files: state?.files ?? head }
    : null
  const tip = await repo.commitOf(`refs/heads/${task.branch}`)
  const kept = [work?.files, tip].filter((commit) => typeof commit === 'string')
  if (kept.length > 0)
    await repo.run(['update-ref', keptRef(task), await commitHolding(repo, kept, `The task ${task.name}`)])

  const removal = { at: Date.now(), tip, work, sessions, hasIgnored }
  const removing = await writeTask(installation, {
    ...task,
    state: 'removing',
    owner: await thisProcess(installation),
    removal,
  })
  await mendingOnFailure(parts, removing, async () => {
    const moved = isThere ? await host.run(['mv', '--', task.worktree, trashOf(task)]) : null
    if (moved && moved.code !== 0)
      throw new Error(`${task.worktree} could not be removed: ${moved.stderr.trim()}`)
    await completeRemoval(parts, { ...site, task: removing })
  })
  return tooLarge
}

/** Marks a removed task as being restored. It gets another name, folder or port where its own has been taken since. */
async function claimPlace(
  { installation }: Parts,
  { task, host, repo }: Site,
  tip: string,
): Promise<TaskRecord> {
  const worktrees = await listWorktrees(repo)
  const isBranchFree = !worktrees.some(({ branch }) => branch === task.branch)
  const hasOwnBranch = isBranchFree && (await repo.commitOf(`refs/heads/${task.branch}`)) === tip
  let name = task.name
  for (let number = 1; !hasOwnBranch && (await whyNoTask(installation, repo, name)); number++)
    name = `${task.name.replaceAll('/', '-')}-restored${number > 1 ? `-${number}` : ''}`
  const isFolderFree =
    !(await host.stat([task.worktree]))[0] && !worktrees.some(({ path }) => path === task.worktree)
  return writeTask(installation, {
    ...task,
    name,
    branch: hasOwnBranch ? task.branch : name,
    worktree: isFolderFree ? task.worktree : await freeFolder(installation, host, task.repo, name),
    port: await freePort(installation, host, task.port),
    state: 'making',
    owner: await thisProcess(installation),
    removal: {
      ...task.removal!,
      restoring: { makesBranch: !hasOwnBranch, name: task.name, branch: task.branch },
    },
  })
}

async function bringBackFiles({ installation }: Parts, site: Site, tip: string): Promise<void> {
  const { task, repo, worktree } = site
  const { work, restoring } = task.removal!
  const branch = restoring?.makesBranch
    ? ['--no-track', '-b', task.branch, '--', task.worktree, tip]
    : ['--', task.worktree, task.branch]
  await addWorktree(installation, repo, branch)
  if (!work) return
  if (work.branch !== restoring?.branch) {
    // It had been switched to another branch, or to none.
    const isUnchanged =
      work.branch !== null && (await repo.commitOf(`refs/heads/${work.branch}`)) === work.head
    const isOnIt = isUnchanged && (await worktree.attempt(['switch', '--quiet', work.branch!])).code === 0
    if (!isOnIt) await worktree.run(['switch', '--quiet', '--detach', work.head])
  }
  const script =
    'git read-tree --reset -u "$1"; git read-tree "$2"; git update-index -q --refresh >/dev/null || :'
  await worktree.script(script, [work.files, work.staged])
  const { ignored, unwatched, modules } = archivesOf(site)
  await unpack(worktree, ignored)
  await unpack(worktree, unwatched)
  await unpack(worktree, modules, await worktree.run(['rev-parse', '--absolute-git-dir']))
}

/** Its terminals come back asleep. If none is left, or its folder had to change, it gets a shell. */
export async function restoreTask(parts: Parts, removed: Site): Promise<TaskRecord> {
  const { installation, sessions } = parts
  const { removal, worktree: oldFolder, repo } = removed.task
  const tip = removal?.tip ?? removal?.work?.head
  if (!tip || !(await removed.repo.commitOf(keptRef(removed.task))))
    throw new Error(`${repo} no longer has the commits of "${removed.task.name}"`)
  const making = await withNamesLock(installation, () => claimPlace(parts, removed, tip))
  const site = await siteOf(installation, making)
  const task = await mendingOnFailure(parts, making, async () => {
    await bringBackFiles(parts, site, tip)
    return writeTask(installation, { ...making, state: 'ready', owner: undefined, removal: undefined })
  })
  await site.repo.run(['update-ref', '-d', keptRef(task)])
  await site.host.remove(Object.values(archivesOf(site)))
  const left =
    task.worktree === oldFolder ? (removal?.sessions ?? []).filter((id) => sessions.record(id)?.ended) : []
  for (const id of left) await sessions.reopen(id)
  if (left.length === 0) await sessions.create({ host: task.host, cwd: task.worktree, placed: true })
  return task
}

export const hasExpiredFiles = ({ state, removal }: TaskRecord, now = Date.now()): boolean =>
  state === 'removed' && removal?.hasIgnored === true && now - removal.at > IGNORED_MS

export async function dropIgnoredFiles({ installation }: Parts, site: Site): Promise<void> {
  const { task, host } = site
  await host.remove([archivesOf(site).ignored])
  await writeTask(installation, { ...task, removal: { ...task.removal!, hasIgnored: false } })
}
