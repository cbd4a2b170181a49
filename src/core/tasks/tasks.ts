import { EventEmitter } from 'node:events'
import { join } from 'node:path'
import PQueue from 'p-queue'
import { messageOf } from '../../shared/errors'
import type { FileChange } from '../../shared/review'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import {
  type Folder,
  isInside,
  type MergeResult,
  type Project,
  type RemovalPlan,
  type RepositoryFacts,
  type Setup,
  type Task,
  type TaskId,
  type TaskOutline,
  type TaskRequest,
} from '../../shared/tasks'
import { listChanges, readPatch, totalsOf } from '../git/changes'
import { Git } from '../git/git'
import {
  type Checkout,
  findCheckout,
  fullPath,
  listBranches,
  listWorktrees,
  resolveBase,
} from '../git/repository'
import { readTask, readTasks, type TaskRecord } from '../git/task-records'
import type { Host } from '../hosts/host'
import type { Installation } from '../installation'
import type { SessionRecord } from '../model/session'
import type { Sessions } from '../sessions/sessions'
import { commitTask, type MergeOptions, mergeTask, openPullRequest, pushTask, updateTask } from './finish'
import { approve, readProject } from './project'
import { dropIgnoredFiles, hasExpiredFiles, isMerged, planRemoval, removeTask, restoreTask } from './remove'
import { adoptWorktree, startTasks } from './start'
import {
  lookUp,
  mendIfAbandoned,
  openSessionsOf,
  type Parts,
  reachHost,
  sessionsOf,
  type Site,
  siteOf,
} from './steps'

/** How many tasks git is asked about at once. */
const MOST_READINGS = 3

export function outlineOf(task: TaskRecord, records: SessionRecord[]): TaskOutline {
  const { id, name, host, repo, branch, base, worktree, port, state, removal } = task
  return {
    id,
    name,
    host,
    repo,
    branch,
    base: base.name,
    worktree,
    port,
    sessions: openSessionsOf(task, records),
    removedAt: state === 'removed' && removal ? new Date(removal.at).toISOString() : null,
  }
}

async function requireWorktree(site: Site): Promise<void> {
  if (!(await lookUp(site)).isThere)
    throw new Error(
      `The worktree ${site.task.worktree} has been deleted or moved. Remove the task and restore it, to get its commits back.`,
    )
}

/** Whether `tidy` may have something to do for it. */
export const hasUnfinishedStep = (task: TaskRecord): boolean =>
  task.state === 'making' || task.state === 'removing' || hasExpiredFiles(task)

/**
 * The one door to every operation on a task, for the app, the CLI and the MCP server alike. It needs no service.
 * It says `changed` after its own changes. Those of another process show in `records`.
 */
export class Tasks extends EventEmitter<{ changed: [] }> {
  private readonly parts: Parts
  private readonly readings = new PQueue({ concurrency: MOST_READINGS })

  constructor(
    private readonly installation: Installation,
    private readonly sessions: Sessions,
  ) {
    super()
    this.parts = { installation, sessions }
  }

  /** Oldest first, and in every state. */
  records(): TaskRecord[] {
    return readTasks(this.installation)
  }

  /** Completes or undoes what a killed process left on a host, and drops ignored files that have had their time. */
  async tidy(host: HostId): Promise<void> {
    for (const task of this.records().filter((each) => each.host === host)) {
      const work = hasExpiredFiles(task)
        ? this.locked(task.id, 'removed', (site) => dropIgnoredFiles(this.parts, site))
        : mendIfAbandoned(this.parts, task)
      await work.catch(this.installation.log.warn)
    }
  }

  /** The tasks of the repository that holds this folder, or with `null` of every repository. */
  async list(place: Folder | null, state: 'ready' | 'removed' = 'ready'): Promise<TaskRecord[]> {
    if (!place) return this.tidy(LOCAL_HOST).then(() => this.records().filter((task) => task.state === state))
    const host = await reachHost(this.installation, place.host)
    const folder = await fullPath(host, place.folder)
    const own = (): TaskRecord[] => this.records().filter((task) => task.host === host.id)
    const { repo } = await findCheckout(host, folder).catch((error: unknown) => {
      // A task whose folder or repository has been deleted must still be found, to be removed.
      const known = own().find((task) => task.repo === folder || isInside(folder, task.worktree))
      if (!known) throw error
      return known
    })
    await this.tidy(host.id)
    return own().filter((task) => task.repo === repo && task.state === state)
  }

  /** Of removed tasks with one name, the last to be removed. */
  async find(place: Folder, name: string, state: 'ready' | 'removed' = 'ready'): Promise<TaskId> {
    const all = (await this.list(place, state)).sort((a, b) => (b.removal?.at ?? 0) - (a.removal?.at ?? 0))
    const found = all.find((task) => task.name === name || task.id === name)
    if (found) return found.id
    const others = all.length > 0 ? ` It has: ${[...new Set(all.map((task) => task.name))].join(', ')}` : ''
    throw new Error(
      `This repository has no ${state === 'removed' ? 'removed ' : ''}task named "${name}".${others}`,
    )
  }

  /** Asks git. What keeps it from answering is in `problem`. */
  async describe(id: TaskId): Promise<Task> {
    const task = this.require(id)
    const outline = outlineOf(task, await this.sessions.records())
    const unread = { ...outline, files: 0, added: 0, removed: 0, setup: 'none', problem: null } as const
    if (task.state !== 'ready') return unread
    try {
      return await this.readings.add(async () => {
        const site = await siteOf(this.installation, task)
        const [{ branch, changes }, setup] = await Promise.all([this.changesOf(site), this.setupOf(id)])
        return { ...unread, ...totalsOf(changes), branch: branch ?? task.branch, setup }
      })
    } catch (error) {
      return { ...unread, problem: messageOf(error) }
    }
  }

  async setupOf(id: TaskId): Promise<Setup> {
    const { task, host, dir } = await siteOf(this.installation, this.require(id))
    if (task.setup !== 'started') return task.setup
    const readCode = async (): Promise<string | undefined> =>
      (await host.readFiles([join(dir, 'setup-exit')]))[0]?.trim()
    const isRunning = async (): Promise<boolean> => {
      const [first] = await sessionsOf(this.parts, task)
      const session = first === undefined ? null : await this.sessions.describe(first)
      const shell = session && (await this.sessions.shellState(session))
      return Boolean(session?.pane) && (!shell || shell.commandCount === 0 || !shell.atPrompt)
    }
    if (!(await readCode()) && (await isRunning())) return 'running'
    // It may have ended between the two questions, so the file is read once more.
    return (await readCode()) === '0' ? 'done' : 'failed'
  }

  async diff(id: TaskId, paths: string[] = []): Promise<{ changes: FileChange[]; patch: string }> {
    const site = await siteOf(this.installation, this.require(id, 'ready'))
    const { changes } = await this.changesOf(site)
    const patch = await readPatch(site.worktree, site.task.base, paths)
    return {
      changes: changes.map(({ oldBlob: _blob, hasNewMode: _mode, ...change }) => change),
      patch: patch && `${patch}\n`,
    }
  }

  async repository(place: Folder): Promise<RepositoryFacts> {
    const { host, top, repo } = await this.checkoutAt(place)
    const git = new Git(host, top)
    const [base, branches, worktrees] = await Promise.all([
      resolveBase(git),
      listBranches(git),
      listWorktrees(git),
    ])
    const taken = this.records().flatMap((task) =>
      task.state !== 'removed' && task.host === host.id ? task.worktree : [],
    )
    const adoptable = worktrees
      .slice(1)
      .flatMap(({ path, branch }) => (branch && !taken.includes(path) ? { worktree: path, branch } : []))
    return { repo, base: base.name, branches, adoptable }
  }

  /** The tundra.json at the top of the checkout, or in the folder itself outside a repository. */
  async project(place: Folder): Promise<Project & { folder: string }> {
    const host = await reachHost(this.installation, place.host)
    const folder = await fullPath(host, place.folder)
    const { top, repo } = await findCheckout(host, folder).catch(() => ({ top: folder, repo: folder }))
    return { ...(await readProject(this.installation, host, top, repo)), folder: top }
  }

  /** The user has read the commands that have this fingerprint. */
  approve(fingerprint: string): Promise<void> {
    return approve(this.installation, fingerprint)
  }

  async create(place: Folder, request: TaskRequest): Promise<TaskId[]> {
    const { host, ...checkout } = await this.checkoutAt(place)
    await this.tidy(host.id)
    const made = await this.changing(startTasks(this.parts, host, checkout, request))
    return made.map(({ id }) => id)
  }

  async adopt(place: Folder, base?: string): Promise<TaskId> {
    const { host, ...checkout } = await this.checkoutAt(place)
    return (await this.changing(adoptWorktree(this.parts, host, checkout, base))).id
  }

  /** Sends one message to the task's agent, and gives that agent's session. */
  async tell(id: TaskId, text: string): Promise<SessionId> {
    const { name } = this.require(id, 'ready')
    const open = await this.sessions.list(({ record, ended }) => record.task === id && !ended)
    const agent = open.find((session) => session.agent)
    if (!agent) throw new Error(`The task "${name}" has no agent. Start one in its terminal first.`)
    await this.sessions.tell(agent.id, text)
    return agent.id
  }

  /** False if there was nothing to commit. */
  commit(id: TaskId, message?: string): Promise<boolean> {
    return this.inWorktree(id, (site) => commitTask(site, message))
  }

  update(id: TaskId): Promise<MergeResult> {
    return this.inWorktree(id, updateTask)
  }

  merge(id: TaskId, options: MergeOptions = {}): Promise<MergeResult> {
    // Two merges into one base would each start from the same commit, and the second would be refused.
    return this.inWorktree(id, (site) =>
      this.installation.local.withLock('task-merge', () => mergeTask(site, options, this.installation.log)),
    )
  }

  /** Gives the remote's name. */
  push(id: TaskId): Promise<string> {
    return this.inWorktree(id, pushTask)
  }

  /** Gives its address. */
  openPullRequest(id: TaskId): Promise<string> {
    return this.inWorktree(id, openPullRequest)
  }

  planRemoval(id: TaskId): Promise<RemovalPlan> {
    return this.locked(id, 'ready', planRemoval)
  }

  /** Without `force`, it refuses if there is unmerged work. Gives the ignored files that were too large to keep. */
  remove(id: TaskId, { force = false } = {}): Promise<RemovalPlan['tooLarge']> {
    return this.changing(
      this.locked(id, 'ready', async (site) => {
        const { name, base } = site.task
        if (!force && !(await isMerged(site)))
          throw new Error(
            `"${name}" has work that is not merged into ${base.name}. Merge it, or remove it with --force, which can be undone.`,
          )
        return removeTask(this.parts, site)
      }),
    )
  }

  async restore(id: TaskId): Promise<void> {
    await this.changing(this.locked(id, 'removed', (site) => restoreTask(this.parts, site)))
  }

  private async checkoutAt({ host: id, folder }: Folder): Promise<Checkout & { host: Host }> {
    const host = await reachHost(this.installation, id)
    return { host, ...(await findCheckout(host, folder)) }
  }

  private changesOf(site: Site): ReturnType<typeof listChanges> {
    return listChanges(site.worktree, site.task.base).catch(async (error: unknown) => {
      await requireWorktree(site)
      throw error
    })
  }

  private require(id: TaskId, state?: 'ready' | 'removed'): TaskRecord {
    const task = readTask(this.installation, id)
    if (!task) throw new Error(`No task has the id ${id}`)
    if (state && task.state !== state)
      throw new Error(
        `The task "${task.name}" ${{ making: 'is not ready yet', ready: 'has not been removed', removing: 'is being removed', removed: 'has been removed' }[task.state]}`,
      )
    return task
  }

  private locked<T>(id: TaskId, state: 'ready' | 'removed', work: (site: Site) => Promise<T>): Promise<T> {
    return this.installation.local.withLock(id, async () =>
      work(await siteOf(this.installation, this.require(id, state))),
    )
  }

  private inWorktree<T>(id: TaskId, work: (site: Site) => Promise<T>): Promise<T> {
    return this.locked(id, 'ready', (site) => requireWorktree(site).then(() => work(site)))
  }

  private changing<T>(work: Promise<T>): Promise<T> {
    return work.finally(() => this.emit('changed'))
  }
}
