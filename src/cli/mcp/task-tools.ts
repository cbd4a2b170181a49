import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js'
import { z } from 'zod'
import type { Tasks } from '../../core/tasks/tasks'
import { LOCAL_HOST } from '../../shared/session'
import type { Folder, MergeResult, TaskId } from '../../shared/tasks'
import { startFolder } from '../context'
import { table } from '../print'
import { describeMerge, describeRemoval, describeTask, taskRows } from '../task-words'
import { reply } from './reply'
import { fields } from './schemas'

/** A reply carries the patch twice, and a model has to read it. */
const LONGEST_PATCH = 100_000
const MOST_LISTED = 1000

const where = {
  repo: z
    .string()
    .optional()
    .describe('A folder of the repository; by default the one that this server runs in'),
  host: z.string().min(1).default(LOCAL_HOST).describe('The SSH host that has it'),
}
const named = { name: z.string().min(1).describe('The task’s name'), ...where }
const message = z.string().optional().describe('The commit’s message')

const taskFields = {
  id: z.string(),
  name: z.string(),
  host: z.string(),
  repo: z.string(),
  branch: z.string(),
  base: z.string(),
  worktree: z.string(),
  port: z.number(),
  sessions: z.array(z.string()).describe('Its terminals, for the tools that take a session'),
  files: z.number(),
  added: z.number(),
  removed: z.number(),
  setup: z.string(),
  problem: z.string().nullable(),
  removedAt: z.string().nullable(),
}
const manyTasks = fields({ tasks: z.array(z.object(taskFields)) })
const mergeFields = {
  outcome: z.string(),
  into: z.string(),
  conflicts: z.array(z.string()),
  committed: z.boolean(),
}

interface Where {
  repo?: string
  host: string
}

const placeOf = ({ repo, host }: Where): Folder => ({ host, folder: startFolder(host, repo) ?? '~' })

/** There is no tool that approves a repository's commands: that is for a person. */
export function addTaskTools(server: McpServer, tasks: Tasks): void {
  const find = (args: Where & { name: string }): Promise<TaskId> => tasks.find(placeOf(args), args.name)
  async function report(id: TaskId, more: object = {}, lines?: string[]): Promise<CallToolResult> {
    const task = await tasks.describe(id)
    return reply({ ...task, ...more }, lines ?? describeTask(task))
  }
  const reportMerge = async (id: TaskId, result: MergeResult): Promise<CallToolResult> => ({
    ...(await report(id, result, [describeMerge(result)])),
    isError: result.outcome === 'conflicts',
  })
  const config = <Input extends z.ZodRawShape>(
    description: string,
    input: Input,
    output: z.ZodRawShape = {},
  ) => ({
    description,
    inputSchema: fields(input),
    outputSchema: fields({ ...taskFields, ...output }),
  })

  server.registerTool(
    'create_task',
    {
      description:
        'Make a git branch and a worktree, run the repository’s approved set-up, and start a coding agent there with a prompt. Several agents get a task each. It returns at once: follow the agent with wait_for_process on its session.',
      inputSchema: fields({
        ...named,
        base: z
          .string()
          .optional()
          .describe('What it starts from; by default the branch that is checked out'),
        agents: z
          .array(z.string())
          .default([])
          .describe('Each with any options, such as "claude --model opus". With none, it gets a shell'),
        prompt: z.string().optional(),
      }),
      outputSchema: manyTasks,
    },
    async ({ name, base, agents, prompt, ...place }) => {
      const ids = await tasks.create(placeOf(place), { name, base, agents, prompt })
      const made = await Promise.all(ids.map((id) => tasks.describe(id)))
      return reply({ tasks: made }, made.flatMap(describeTask))
    },
  )
  server.registerTool(
    'list_tasks',
    {
      description: 'List a repository’s tasks, with their changed files and lines.',
      inputSchema: fields({
        ...where,
        removed: z.boolean().default(false).describe('List the removed ones instead'),
      }),
      outputSchema: manyTasks,
      annotations: { readOnlyHint: true },
    },
    async (args) => {
      const records = await tasks.list(placeOf(args), args.removed ? 'removed' : 'ready')
      const all = await Promise.all(records.map(({ id }) => tasks.describe(id)))
      return reply({ tasks: all }, all.length > 0 ? table(taskRows(all)) : ['No tasks'])
    },
  )
  server.registerTool(
    'diff_task',
    {
      ...config(
        'Show what a task has changed since its merge base, with its uncommitted and untracked files.',
        { ...named, paths: z.array(z.string()).default([]).describe('Only these files or folders') },
        { changes: z.array(z.looseObject({ path: z.string() })), patch: z.string(), truncated: z.boolean() },
      ),
      annotations: { readOnlyHint: true },
    },
    async (args) => {
      const id = await find(args)
      const all = await tasks.diff(id, args.paths)
      const [patch, changes] = [all.patch.slice(0, LONGEST_PATCH), all.changes.slice(0, MOST_LISTED)]
      const truncated = patch !== all.patch || changes.length < all.changes.length
      return report(id, { changes, patch, truncated }, [
        patch || 'No changes',
        ...(truncated ? ['[Cut short: ask for fewer paths]'] : []),
      ])
    },
  )
  server.registerTool(
    'tell_task',
    config('Send a task’s agent one message, waking it. It is refused while the agent asks something.', {
      ...named,
      text: z.string().min(1),
    }),
    async (args) => {
      const id = await find(args)
      return report(id, {}, [`Sent to session ${await tasks.tell(id, args.text)}`])
    },
  )
  server.registerTool(
    'commit_task',
    config('Commit all of a task’s uncommitted work.', { ...named, message }, { committed: z.boolean() }),
    async (args) => {
      const id = await find(args)
      const committed = await tasks.commit(id, args.message)
      return report(id, { committed }, [committed ? 'Committed' : 'There is nothing to commit'])
    },
  )
  server.registerTool(
    'update_task',
    config('Merge the base into a task. With conflicts, nothing changes.', named, mergeFields),
    async (args) => {
      const id = await find(args)
      return reportMerge(id, await tasks.update(id))
    },
  )
  server.registerTool(
    'merge_task',
    config(
      'Merge a task into its base, committing its uncommitted work first. With conflicts, nothing changes.',
      { ...named, squash: z.boolean().default(false), message },
      mergeFields,
    ),
    async (args) => {
      const id = await find(args)
      return reportMerge(id, await tasks.merge(id, { squash: args.squash, message: args.message }))
    },
  )
  server.registerTool(
    'push_task',
    config(
      'Push a task’s commits.',
      { ...named, pull_request: z.boolean().default(false).describe('Also open one, through gh') },
      { url: z.string().nullable() },
    ),
    async (args) => {
      const id = await find(args)
      const url = args.pull_request ? await tasks.openPullRequest(id) : null
      return report(id, { url }, [url ?? `Pushed to ${await tasks.push(id)}`])
    },
  )
  server.registerTool(
    'remove_task',
    config(
      'End a task’s terminals and remove its worktree. restore_task undoes it.',
      { ...named, force: z.boolean().default(false).describe('Also if it has unmerged work') },
      { notKept: z.array(z.object({ path: z.string(), bytes: z.number() })) },
    ),
    async (args) => {
      const id = await find(args)
      const notKept = await tasks.remove(id, { force: args.force })
      return report(id, { notKept }, describeRemoval(notKept))
    },
  )
  server.registerTool(
    'restore_task',
    config('Bring back a removed task, with its commits, changes and files.', named),
    async (args) => {
      const id = await tasks.find(placeOf(args), args.name, 'removed')
      await tasks.restore(id)
      return report(id)
    },
  )
  server.registerTool(
    'adopt_task',
    config('Make a task of a worktree that was made elsewhere.', {
      worktree: z.string().min(1).describe('Its folder'),
      base: z.string().optional(),
      host: where.host,
    }),
    async ({ worktree, base, host }) => report(await tasks.adopt(placeOf({ repo: worktree, host }), base)),
  )
}
