import { z } from 'zod'
import { boundedLine } from './one-line'
import { type HostId, hostId, LOCAL_HOST, type SessionId } from './session'

/** The group that shows a task has the task's id. */
export const taskId = z.string().regex(/^task-[0-9a-f]{8}$/, 'not a task id')
export type TaskId = string

export const MAX_TASK_NAME_LENGTH = 100
/** A prompt is one argument of the agent, and no character takes more than three bytes of the 128 KiB. */
export const MAX_PROMPT_LENGTH = 40_000
const MOST_AGENTS = 10
/** What is kept of a removed task's ignored files, and for how long. */
export const KEPT_IGNORED = { mebibytes: 100, days: 30 }

export const plainText = (what: string, longest: number): z.ZodString =>
  z
    .string()
    .max(longest, `${what} holds at most ${longest} characters`)
    .refine((text) => !text.includes('\0'), `${what} cannot hold a NUL character`)

/** A folder on a host. A path that is not a full one starts from the home folder. */
export const folderSchema = z.object({ host: hostId.default(LOCAL_HOST), folder: plainText('a path', 4096) })
export type Folder = z.output<typeof folderSchema>

export const taskRequest = z.object({
  /** It names the branch too. With several agents, each task has its agent's name after this. */
  name: plainText('a name', MAX_TASK_NAME_LENGTH).min(1, 'a task needs a name'),
  base: plainText('a base', 300).min(1, 'a base cannot be empty').optional(),
  /** Each is an agent's program and its options, such as `claude --model opus`. With none, the task gets a shell. */
  agents: z
    .array(plainText('an agent with its options', 500))
    .max(MOST_AGENTS, `at most ${MOST_AGENTS} agents can be started at once`)
    .default([]),
  prompt: plainText('a prompt', MAX_PROMPT_LENGTH).optional(),
})
export type TaskRequest = z.input<typeof taskRequest>

/** `unapproved` means that the repository has a set-up command, which was not run. */
export type Setup = 'none' | 'unapproved' | 'running' | 'failed' | 'done'

/** What is known of a task without asking git. */
export interface TaskOutline {
  id: TaskId
  name: string
  host: HostId
  repo: string
  branch: string
  base: string
  worktree: string
  /** The `PORT` of its terminals. The nine ports after it are given to no other task. */
  port: number
  sessions: SessionId[]
  /** When it was removed, in ISO 8601. */
  removedAt: string | null
}

/** A task as the CLI, the MCP server and the bridge report it. */
export interface Task extends TaskOutline {
  /** Changed files and lines against the merge base, with those that are uncommitted or untracked. */
  files: number
  added: number
  removed: number
  setup: Setup
  /** Why its changes could not be read. */
  problem: string | null
}

const commandLine = z
  .string()
  .trim()
  .min(1)
  .max(10_000)
  // These could hide a part of it from whoever approves it.
  .regex(/^[\n\t\P{Cc}]*$/u, 'a command cannot hold control characters')
  .regex(/^\P{Bidi_Control}*$/u, 'a command cannot hold marks that change the direction of text')

/** A repository's `tundra.json`. */
export const projectSchema = z.object({
  setup: commandLine.optional(),
  copy: z.array(z.string()).max(1000).default([]),
  terminals: z
    .array(
      z.object({
        name: z.string().trim().min(1).max(200),
        command: commandLine.regex(/^[^\n\t]{0,1000}$/, 'it must be one line of at most 1000 characters'),
        onDemand: z.boolean().default(false),
      }),
    )
    .max(20)
    .default([]),
})

export type Project = z.output<typeof projectSchema> & {
  /** Stands for the exact text of its commands. */
  fingerprint: string
  isApproved: boolean
}

/** The commands that an approval covers, one to a line. */
export const commandsOf = ({ setup, terminals }: Project): string[] => [
  ...(setup ? [`Set-up: ${setup}`] : []),
  ...terminals.map(({ name, command }) => `${boundedLine(name, 200)}: ${command}`),
]

/** What "New task" offers for a folder. */
export interface RepositoryFacts {
  repo: string
  /** The branch that the folder has checked out, or else its commit. */
  base: string
  branches: string[]
  /** Worktrees that are no task. */
  adoptable: { worktree: string; branch: string }[]
}

/** If there are conflicts, nothing was changed. */
export interface MergeResult {
  outcome: 'merged' | 'nothing-to-merge' | 'conflicts'
  /** The branch that got the changes, or would have. */
  into: string
  conflicts: string[]
  /** The task had uncommitted work, which was committed first. */
  committed: boolean
}

export interface RemovalPlan {
  /** The base has all that the task changed. */
  isMerged: boolean
  /** Ignored files and folders that an undo will not bring back. */
  tooLarge: { path: string; bytes: number }[]
}

export const isInside = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(`${folder}/`)

/** What an agent is told when it is handed these conflicts. */
export const conflictMessage = (base: string, conflicts: string[]): string =>
  [
    `This branch conflicts with ${base}. Commit your work, merge ${base} into this branch, resolve the conflicts, and commit the result. They are in:`,
    ...conflicts.map((path) => `- ${path}`),
  ].join('\n')
