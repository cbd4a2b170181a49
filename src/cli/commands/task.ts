import { createInterface } from 'node:readline/promises'
import { setTimeout } from 'node:timers/promises'
import type { Command } from 'commander'
import { type HostId, LOCAL_HOST } from '../../shared/session'
import {
  commandsOf,
  type Folder,
  type MergeResult,
  type Project,
  type Task,
  type TaskId,
} from '../../shared/tasks'
import { reportingCommand } from '../arguments'
import { type Context, logIn, startFolder } from '../context'
import { print, table, wantsJson } from '../print'
import { describeMerge, describeRemoval, describeTask, taskRows } from '../task-words'

const SETUP_LOOK_MS = 500

interface Where {
  repo?: string
  host: HostId
}

function taskCommand(parent: Command, name: string, description: string): Command {
  return reportingCommand(parent, name, description)
    .option('--repo <folder>', 'a folder of the repository (default: the current folder)')
    .option('--host <host>', 'the SSH host that has it', LOCAL_HOST)
}

async function placeOf(context: Context, { repo, host }: Where): Promise<Folder> {
  await logIn(context, host)
  return { host, folder: startFolder(host, repo) ?? '~' }
}

/** A command about one task, whose name is its first argument. `act` gets any further arguments. */
function withTask<Options>(
  command: Command,
  context: Context,
  act: (id: TaskId, options: Options, rest: string[]) => Promise<void>,
  state: 'ready' | 'removed' = 'ready',
): void {
  command.action(async (name: string) => {
    const options = command.opts<Where & Options & object>()
    const id = await context.tasks().find(await placeOf(context, options), name, state)
    await act(id, options, command.args.slice(1))
  })
}

const namedCommand = (parent: Command, name: string, description: string): Command =>
  taskCommand(parent, name, description).argument('<name>', 'the task’s name')

/** False, without asking, where no person is there to answer. */
async function askToApprove(project: Project): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return false
  console.error(
    ['This repository’s tundra.json wants to run:', ...commandsOf(project).map((line) => `  ${line}`)].join(
      '\n',
    ),
  )
  const questions = createInterface({ input: process.stdin, output: process.stderr })
  const answer = await questions.question('Allow these commands? [y/N] ').finally(() => questions.close())
  return /^y(es)?$/i.test(answer.trim())
}

async function afterSetup(context: Context, id: TaskId): Promise<Task> {
  for (; ; await setTimeout(SETUP_LOOK_MS))
    if ((await context.tasks().setupOf(id)) !== 'running') return context.tasks().describe(id)
}

function addStarting(task: Command, context: Context): void {
  interface Options extends Where {
    base?: string
    agent?: string[]
    prompt?: string
    wait: boolean
  }
  namedCommand(
    task,
    'new',
    'make a branch and a worktree, run the set-up, and start an agent or a shell there',
  )
    .option(
      '--base <ref>',
      'what it starts from and is merged into (default: the branch that is checked out)',
    )
    .option(
      '--agent <kind>',
      'an agent, with any options: "claude --model opus"; repeat it for a task each',
      (text, all?: string[]) => [...(all ?? []), text],
    )
    .option('--prompt <text>', 'what the agent is asked to do')
    .option('--no-wait', 'return while the set-up is still running')
    .action(async (name: string, { base, agent, prompt, wait, ...where }: Options, command: Command) => {
      const [tasks, place] = [context.tasks(), await placeOf(context, where)]
      if (process.stdin.isTTY) {
        const project = await tasks.project(place)
        if (project.setup && !project.isApproved && (await askToApprove(project)))
          await tasks.approve(project.fingerprint)
      }
      const ids = await tasks.create(place, { name, base, agents: agent, prompt })
      const made = await Promise.all(ids.map((id) => (wait ? afterSetup(context, id) : tasks.describe(id))))
      print(command, made.length === 1 ? made[0] : made, made.flatMap(describeTask))
      const failed = made.find(({ setup }) => setup === 'failed')
      if (failed)
        throw new Error(
          `The set-up of "${failed.name}" failed, so nothing more was started. See why with: tundra read ${failed.sessions[0]}`,
        )
    })

  taskCommand(task, 'adopt', 'make a task of a worktree that was made elsewhere')
    .argument('[worktree]', 'its folder (default: the current folder)')
    .option('--base <ref>', 'what it is compared with and merged into (default: the main branch)')
    .action(async (worktree: string | undefined, options: Where & { base?: string }, command: Command) => {
      const place = await placeOf(context, { ...options, repo: worktree ?? options.repo })
      const adopted = await context.tasks().describe(await context.tasks().adopt(place, options.base))
      print(command, adopted, describeTask(adopted))
    })

  taskCommand(task, 'approve', 'allow the commands in the repository’s tundra.json, as they are now')
    .option('--yes', 'do not ask')
    .action(async (options: Where & { yes?: true }, command: Command) => {
      const project = await context.tasks().project(await placeOf(context, options))
      const commands = commandsOf(project)
      if (!project.isApproved && !options.yes && !(await askToApprove(project)))
        throw new Error(
          ['These commands were not approved. Read them, and add --yes:', ...commands].join('\n  '),
        )
      if (commands.length > 0) await context.tasks().approve(project.fingerprint)
      print(
        command,
        { approved: commands },
        commands.length > 0
          ? commands.map((line) => `Approved ${line}`)
          : ['There are no commands to approve'],
      )
    })
}

function addLooking(task: Command, context: Context): void {
  taskCommand(task, 'ls', 'list the repository’s tasks, oldest first')
    .option('-a, --all', 'list those of every repository')
    .option('--removed', 'list the removed ones, which can be restored')
    .action(async (options: Where & { all?: true; removed?: true }, command: Command) => {
      const tasks = context.tasks()
      const records = await tasks.list(
        options.all ? null : await placeOf(context, options),
        options.removed ? 'removed' : 'ready',
      )
      const all = await Promise.all(records.map(({ id }) => tasks.describe(id)))
      const problems = all.flatMap(({ name, problem }) => (problem ? `${name}: ${problem}` : []))
      print(
        command,
        all,
        all.length > 0 ? table(taskRows(all)) : [],
        all.length > 0 ? problems : ['No tasks'],
      )
    })

  const diff = namedCommand(
    task,
    'diff',
    'show what a task has changed, with its uncommitted and untracked files',
  ).argument('[paths...]', 'only these files or folders')
  withTask(diff, context, async (id, _options, paths) => {
    const { changes, patch } = await context.tasks().diff(id, paths)
    if (wantsJson(diff)) return print(diff, { ...(await context.tasks().describe(id)), changes, patch }, [])
    // A file must not be able to redraw the terminal of whoever reviews it.
    process.stdout.write(process.stdout.isTTY ? patch.replace(/[^\P{Cc}\n\t]/gu, '�') : patch)
  })

  const tell = namedCommand(
    task,
    'tell',
    'send the task’s agent a message, unless it is asking something',
  ).argument('<text...>', 'the message')
  withTask(tell, context, async (id, _options, words) => {
    const session = await context.tasks().tell(id, words.join(' '))
    print(tell, { session }, [`Sent to session ${session}`])
  })
}

function addFinishing(task: Command, context: Context): void {
  const report = async (command: Command, id: TaskId, more: object, lines: string[]): Promise<void> =>
    print(command, { ...(await context.tasks().describe(id)), ...more }, lines)
  async function reportMerge(command: Command, id: TaskId, result: MergeResult): Promise<void> {
    const hasConflicts = result.outcome === 'conflicts'
    await report(command, id, result, hasConflicts ? [] : [describeMerge(result)])
    if (hasConflicts) throw new Error(describeMerge(result))
  }
  const MESSAGE = [
    '-m, --message <text>',
    'the commit’s message (default: the prompt, or the task’s name)',
  ] as const

  const commit = namedCommand(task, 'commit', 'commit all of a task’s uncommitted work').option(...MESSAGE)
  withTask<{ message?: string }>(commit, context, async (id, { message }) => {
    const committed = await context.tasks().commit(id, message)
    await report(commit, id, { committed }, [committed ? 'Committed' : 'There is nothing to commit'])
  })

  const update = namedCommand(task, 'update', 'merge the base into a task')
  withTask(update, context, async (id) => reportMerge(update, id, await context.tasks().update(id)))

  const merge = namedCommand(
    task,
    'merge',
    'merge a task into its base, committing its uncommitted work first',
  )
    .option('--squash', 'as one commit')
    .option(...MESSAGE)
  withTask<{ squash?: true; message?: string }>(merge, context, async (id, { squash, message }) =>
    reportMerge(merge, id, await context.tasks().merge(id, { squash, message })),
  )

  const push = namedCommand(task, 'push', 'push a task’s commits').option(
    '--pr',
    'also open a pull request, through gh',
  )
  withTask<{ pr?: true }>(push, context, async (id, { pr }) => {
    const url = pr ? await context.tasks().openPullRequest(id) : null
    await report(push, id, { url }, [url ?? `Pushed to ${await context.tasks().push(id)}`])
  })

  const remove = namedCommand(
    task,
    'rm',
    'end a task’s terminals and remove its worktree; `task restore` undoes it',
  ).option('--force', 'also if it has unmerged work')
  withTask<{ force?: true }>(remove, context, async (id, { force }) => {
    // The terminal that this runs in may be the task's own.
    process.on('SIGHUP', () => {})
    const notKept = await context.tasks().remove(id, { force })
    await report(remove, id, { notKept }, describeRemoval(notKept))
  })

  const restore = namedCommand(
    task,
    'restore',
    'bring back a removed task, with its commits, changes and files',
  )
  withTask(
    restore,
    context,
    async (id) => {
      await context.tasks().restore(id)
      const restored = await context.tasks().describe(id)
      print(restore, restored, describeTask(restored))
    },
    'removed',
  )
}

export function addTask(program: Command, context: Context): void {
  const task = reportingCommand(program, 'task', 'run agents on git worktrees, and merge their work')
  for (const add of [addStarting, addLooking, addFinishing]) add(task, context)
}
