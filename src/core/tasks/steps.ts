// What making, removing and restoring share: a task's places, and the mending of a step that failed or was cut short.
import { createHash } from 'node:crypto'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import type { HostId, SessionId } from '../../shared/session'
import { Git } from '../git/git'
import { listWorktrees, type Worktree } from '../git/repository'
import { readTask, readTasks, taskDir, type TaskRecord, writeTask } from '../git/task-records'
import type { Host } from '../hosts/host'
import type { Installation } from '../installation'
import type { SessionRecord } from '../model/session'
import { readSockets } from '../on-demand/sockets'
import { readProcesses } from '../processes/process-table'
import type { Sessions } from '../sessions/sessions'

/** Below the ports that the system hands out, and clear of those that development servers use by default. */
const PORTS = { first: 21_000, each: 10 }

export interface Parts {
  installation: Installation
  sessions: Sessions
}

/** A task on a host that has been reached. */
export interface Site {
  task: TaskRecord
  host: Host
  repo: Git
  worktree: Git
  /** Its own folder in the host's data dir. */
  dir: string
}

export async function reachHost(installation: Installation, id: HostId): Promise<Host> {
  await installation.connect(id)
  return (await installation.servers(id)).host
}

export async function siteOf(installation: Installation, task: TaskRecord): Promise<Site> {
  // This does not log in, so that keeping a task's figures up to date never does.
  const { host } = await installation.servers(task.host)
  const dir = taskDir((await host.info()).dataDir, task.id)
  return { task, host, dir, repo: new Git(host, task.repo), worktree: new Git(host, task.worktree) }
}

/** What git lists for the task's folder, and whether the folder is still that worktree. */
export async function lookUp({ task, host, repo }: Site): Promise<{ listed?: Worktree; isThere: boolean }> {
  const [all, [link]] = await Promise.all([listWorktrees(repo), host.stat([join(task.worktree, '.git')])])
  const listed = all.find(({ path }) => path === task.worktree)
  return { listed, isThere: Boolean(listed && link) }
}

export const openSessionsOf = ({ id }: TaskRecord, records: SessionRecord[]): SessionId[] =>
  records.flatMap((record) => (record.task === id && !record.ended ? record.id : []))

export async function sessionsOf({ sessions }: Parts, task: TaskRecord): Promise<SessionId[]> {
  return openSessionsOf(task, await sessions.records())
}

export async function closeSessions({ sessions }: Parts, ids: SessionId[]): Promise<void> {
  // The caller's own terminal comes last, because ending it also signals the programs that we run for the others.
  const own = ids.filter((id) => id === process.env.TUNDRA_SESSION)
  await Promise.all(ids.filter((id) => !own.includes(id)).map((id) => sessions.close(id)))
  for (const id of own) await sessions.close(id)
}

/** git can fail when it meets another worktree of the repository that is half added. */
export function addWorktree({ local }: Installation, repo: Git, args: string[]): Promise<string> {
  const key = createHash('sha256').update(`${repo.host.id} ${repo.folder}`).digest('hex').slice(0, 12)
  return local.withLock(`worktrees-${key}`, () => repo.run(['worktree', 'add', '--quiet', ...args]))
}

/** Names, folders and ports are given out under this lock. */
export const withNamesLock = <T>({ local }: Installation, work: () => Promise<T>): Promise<T> =>
  local.withLock('tasks', work)

/** The first port of a block that no other task has, and in which nothing listens. */
export async function freePort(
  installation: Installation,
  host: Host,
  wanted = PORTS.first,
): Promise<number> {
  const ofTasks = readTasks(installation).filter((task) => task.state !== 'removed' && task.host === host.id)
  const listening = (await readSockets(host)).filter(({ state }) => state === 'listening')
  const taken = [...ofTasks.map(({ port }) => port), ...listening.map(({ local }) => local.port)]
  let first = wanted
  while (taken.some((port) => port >= first && port < first + PORTS.each)) first += PORTS.each
  return first
}

export async function thisProcess({ local }: Installation): Promise<TaskRecord['owner']> {
  return {
    pid: process.pid,
    started: (await readProcesses(local, [process.pid])).get(process.pid)?.started ?? '',
  }
}

/** A folder that is being deleted is first given this name, so that it is either whole or gone. */
export const trashOf = ({ worktree, id }: TaskRecord): string => `${worktree}.removing-${id}`

export const keptRef = ({ id }: TaskRecord): string => `refs/tundra/removed/${id}`

async function deleteFolder(host: Host, path: string): Promise<void> {
  await host.remove([path]).catch(async () => {
    // Some package managers leave folders that cannot be written.
    await host.run(['chmod', '-R', 'u+w', path])
    await host.remove([path])
  })
}

/** Only if it is still at `tip`. git also refuses while some other worktree has it checked out. */
async function deleteBranch({ task, repo }: Site, tip: string | null): Promise<void> {
  if (tip && (await repo.commitOf(`refs/heads/${task.branch}`)) === tip)
    await repo.attempt(['branch', '-D', '--', task.branch])
}

/** Makes git forget a worktree whose folder has gone. `worktree prune` would take others along. */
async function forgetWorktree(site: Site): Promise<void> {
  const [{ listed }, [folder]] = await Promise.all([lookUp(site), site.host.stat([site.task.worktree])])
  if (listed && !folder) await site.repo.run(['worktree', 'remove', '--force', '--force', site.task.worktree])
}

async function undoMaking(parts: Parts, site: Site): Promise<void> {
  const { installation } = parts
  const { task, host, dir } = site
  const { removal } = task
  await closeSessions(parts, await sessionsOf(parts, task))
  await deleteFolder(host, task.worktree)
  await forgetWorktree(site)
  if (removal) {
    const { restoring: { makesBranch, ...names } = { makesBranch: false }, ...kept } = removal
    if (makesBranch) await deleteBranch(site, removal.tip ?? removal.work?.head ?? null)
    await writeTask(installation, { ...task, ...names, state: 'removed', owner: undefined, removal: kept })
    return
  }
  await deleteBranch(site, task.base.commit)
  await host.remove([dir])
  rmSync(taskDir(installation.dataDir, task.id), { recursive: true, force: true })
}

/** Completes a removal whose folder has been moved away or was gone already. */
export async function completeRemoval({ installation }: Parts, site: Site): Promise<TaskRecord> {
  const { task, host } = site
  await forgetWorktree(site)
  if (!task.isAdopted) await deleteBranch(site, task.removal?.tip ?? null)
  await deleteFolder(host, trashOf(task))
  return writeTask(installation, { ...task, state: 'removed', owner: undefined })
}

/** Leaves a task that was being made or removed either whole or gone. The caller holds its lock. */
export async function mend(parts: Parts, task: TaskRecord): Promise<void> {
  const site = await siteOf(parts.installation, task)
  if (task.state === 'making') return undoMaking(parts, site)
  if (task.state !== 'removing') return
  if (!(await lookUp(site)).isThere) await completeRemoval(parts, site)
  else await writeTask(parts.installation, { ...task, state: 'ready', owner: undefined, removal: undefined })
}

/** Mends the task if the process that was making or removing it has died, or has given up. */
export async function mendIfAbandoned(parts: Parts, task: TaskRecord): Promise<void> {
  const { installation } = parts
  const { owner } = task
  if (task.state === 'ready' || task.state === 'removed') return
  if (
    owner &&
    (await readProcesses(installation.local, [owner.pid])).get(owner.pid)?.started === owner.started
  )
    return
  await installation.local.withLock(task.id, async () => {
    if (readTask(installation, task.id) === task) await mend(parts, task)
  })
}

/** Runs a step that has been marked in the record. If it fails, the task is mended now, or else by the next reader. */
export async function mendingOnFailure<T>(
  parts: Parts,
  task: TaskRecord,
  step: () => Promise<T>,
): Promise<T> {
  try {
    return await step()
  } catch (error) {
    const { installation } = parts
    await mend(parts, task)
      .catch(() => writeTask(installation, { ...task, owner: undefined }))
      .catch(installation.log.warn)
    throw error
  }
}
