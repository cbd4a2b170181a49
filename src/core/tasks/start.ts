// Making a task, or adopting a worktree as one.
import { createHash, randomBytes } from 'node:crypto'
import { basename, join } from 'node:path'
import { LOCAL_HOST } from '../../shared/session'
import { isInside, type Project, type TaskRequest, taskRequest } from '../../shared/tasks'
import { Git } from '../git/git'
import { copyIgnored } from '../git/ignored-files'
import { type Base, type Checkout, guessBase, resolveBase, whyNoBranch } from '../git/repository'
import { readTasks, taskAt, type TaskRecord, writeTask } from '../git/task-records'
import type { Host } from '../hosts/host'
import type { Installation } from '../installation'
import { type AgentCall, firstLine, parseAgent, promptFile, setupScript } from './first-line'
import { readProject } from './project'
import {
  addWorktree,
  freePort,
  mendingOnFailure,
  type Parts,
  siteOf,
  thisProcess,
  withNamesLock,
} from './steps'

const newTaskId = (): string => `task-${randomBytes(4).toString('hex')}`

const isTaskName = (installation: Installation, host: Host, repo: string, name: string): boolean =>
  readTasks(installation).some(
    (task) => task.state !== 'removed' && task.host === host.id && task.repo === repo && task.name === name,
  )

/** Why a new task of this repository cannot have this name; `null` if it can. */
export async function whyNoTask(installation: Installation, repo: Git, name: string): Promise<string | null> {
  if (isTaskName(installation, repo.host, repo.folder, name)) return `A task named "${name}" already exists`
  return whyNoBranch(repo, name)
}

/** A folder that does not exist, and that no removed task would come back to. It is a path without links, as git's are. */
export async function freeFolder(
  installation: Installation,
  host: Host,
  repo: string,
  name: string,
): Promise<string> {
  const { dataDir, home, platform } = await host.info()
  // The data dir of a Mac has a space in its path, which many build tools cannot take.
  const root =
    platform === 'darwin' && dataDir.includes(' ') && host.id === LOCAL_HOST ? join(home, '.tundra') : dataDir
  const plain = (text: string): string => text.replace(/[^\w.-]+/g, '-').replace(/^[.-]+/, '') || 'task'
  const parent = join(
    root,
    'worktrees',
    `${plain(basename(repo))}-${createHash('sha256').update(repo).digest('hex').slice(0, 6)}`,
  )
  await host.makeFolder(parent)
  const { stdout } = await host.run(['/bin/sh', '-c', 'cd "$1" && pwd -P', 'tundra', parent], {
    isBrief: true,
  })
  const real = stdout.toString().replace(/\n$/, '') || parent
  const used = new Set(readTasks(installation).map(({ worktree }) => worktree))
  for (let number = 1; ; number++) {
    const folder = join(real, number === 1 ? plain(name) : `${plain(name)}-${number}`)
    if (!used.has(folder) && !(await host.stat([folder]))[0]) return folder
  }
}

/** One name for each agent. Where there are several, each is told apart by its agent, and then by a number. */
function namesFor(name: string, programs: string[]): string[] {
  if (programs.length < 2) return [name]
  return programs.map((program, at) => {
    const earlier = programs.slice(0, at).filter((other) => other === program).length
    return `${name}-${program}${earlier > 0 ? `-${earlier + 1}` : ''}`
  })
}

interface Plan {
  host: Host
  checkout: Checkout
  base: Base
  project: Project
  name: string
  agent: AgentCall | undefined
  prompt: string
}

async function makeTask(parts: Parts, plan: Plan): Promise<TaskRecord> {
  const { installation, sessions } = parts
  const { host, checkout, base, project, name, agent, prompt } = plan
  const repo = new Git(host, checkout.repo)
  const setup = project.isApproved ? project.setup : undefined
  const id = newTaskId()
  const { task, session } = await installation.local.withLock(id, async () => {
    const making = await withNamesLock(installation, async () => {
      const [problem, worktree, port, owner] = await Promise.all([
        whyNoTask(installation, repo, name),
        freeFolder(installation, host, repo.folder, name),
        freePort(installation, host),
        thisProcess(installation),
      ])
      if (problem) throw new Error(problem)
      return writeTask(installation, {
        id,
        name,
        host: host.id,
        repo: repo.folder,
        worktree,
        branch: name,
        base,
        port,
        owner,
        createdAt: Date.now(),
        isAdopted: false,
        setup: setup ? 'started' : project.setup ? 'unapproved' : 'none',
        state: 'making',
      })
    })
    return mendingOnFailure(parts, making, async () => {
      const { dir } = await siteOf(installation, making)
      await host.makeFolder(dir)
      await addWorktree(installation, repo, ['--no-track', '-b', name, '--', making.worktree, base.commit])
      await Promise.all([
        copyIgnored(new Git(host, checkout.top), making.worktree, project.copy, join(dir, 'copied.tar')),
        setup && host.writeFile(join(dir, 'setup'), setupScript(setup)),
        prompt && host.writeFile(join(dir, 'prompt'), promptFile(prompt)),
      ])
      const created = await sessions.create({ host: host.id, cwd: making.worktree, placed: true })
      // Nothing runs in the worktree before this, so undoing an unfinished task loses no work.
      return {
        session: created,
        task: await writeTask(installation, { ...making, state: 'ready', owner: undefined }),
      }
    })
  })
  const line = firstLine(setup !== undefined, agent, prompt !== '')
  if (line) await sessions.enterAtPrompt(session.id, line)
  return task
}

/** One task, or one for each agent. All that can be checked is checked before the first is made. */
export async function startTasks(
  parts: Parts,
  host: Host,
  checkout: Checkout,
  given: TaskRequest,
): Promise<TaskRecord[]> {
  const { installation } = parts
  const { data: request, error } = taskRequest.safeParse(given)
  if (!request) throw new Error(`The task cannot be made: ${error.issues[0]?.message}`)
  const agents = request.agents.map((text) => parseAgent(text, installation.settings().customAgents))
  const prompt = request.prompt?.trim() ?? ''
  if (prompt && agents.length === 0) throw new Error('A prompt needs an agent to take it')
  const names = namesFor(
    request.name,
    agents.map(({ adapter }) => adapter.program),
  )
  const [base, project, ...problems] = await Promise.all([
    resolveBase(new Git(host, checkout.top), request.base),
    readProject(installation, host, checkout.top, checkout.repo),
    ...names.map((name) => whyNoTask(installation, new Git(host, checkout.repo), name)),
  ])
  const problem = problems.find(Boolean)
  if (problem) throw new Error(problem)
  const tasks: TaskRecord[] = []
  for (const [at, name] of names.entries())
    tasks.push(await makeTask(parts, { host, checkout, base, project, name, agent: agents[at], prompt }))
  return tasks
}

/** The terminals that are in the worktree join the task. If there are none, it gets a shell. */
export async function adoptWorktree(
  { installation, sessions }: Parts,
  host: Host,
  { top, repo }: Checkout,
  wantedBase?: string,
): Promise<TaskRecord> {
  if (top === repo) throw new Error(`${top} is the repository’s own checkout, which cannot be a task`)
  const git = new Git(host, top)
  const [branch, base] = await Promise.all([
    git.branch(),
    wantedBase ? resolveBase(git, wantedBase) : guessBase(git),
  ])
  if (!branch) throw new Error(`${top} is on no branch. Give it one with git switch -c, and try again.`)
  const ofMain = base.name === branch && (await resolveBase(new Git(host, repo)))
  const task = await withNamesLock(installation, async () => {
    const known = taskAt(installation, host.id, top)
    if (known?.worktree === top) throw new Error(`${top} is the task "${known.name}" already`)
    if (isTaskName(installation, host, repo, branch))
      throw new Error(`A task named "${branch}" already exists`)
    return writeTask(installation, {
      id: newTaskId(),
      name: branch,
      host: host.id,
      repo,
      worktree: top,
      branch,
      base: ofMain || base,
      port: await freePort(installation, host),
      createdAt: Date.now(),
      isAdopted: true,
      setup: 'none',
      state: 'ready',
    })
  })
  const open = await sessions.list(({ record, ended }) => record.host === host.id && !ended)
  const inside = open.filter(({ summary }) => isInside(summary.cwd, top))
  for (const { id } of inside) await sessions.update(id, { task: task.id })
  if (inside.length === 0) await sessions.create({ host: host.id, cwd: top, placed: true })
  return task
}
