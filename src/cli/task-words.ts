// How the commands and the MCP tools put a task into words.
import { formatBytes } from '../shared/memory'
import type { MergeResult, RemovalPlan, Task } from '../shared/tasks'
import { oneLine } from './print'

const SETUP_NOTES: Partial<Record<Task['setup'], string>> = {
  unapproved:
    'The set-up in tundra.json was not run, because it has not been approved. A person can do that with: tundra task approve',
  running: 'Its set-up is running',
  failed: 'Its set-up failed',
}

export const describeTask = ({ name, base, worktree, port, sessions, setup, problem }: Task): string[] =>
  [
    `Task ${name}, from ${base}, is in ${worktree}`,
    `Its PORT is ${port}, and its sessions are: ${sessions.join(', ') || 'none'}`,
    SETUP_NOTES[setup],
    problem,
  ]
    .filter((line) => typeof line === 'string')
    .map(oneLine)

export const taskRows = (tasks: Task[]): string[][] => [
  ['NAME', 'BASE', 'FILES', 'LINES', 'SESSIONS', 'WORKTREE'],
  ...tasks.map(({ name, base, files, added, removed, sessions, worktree, problem, removedAt }) => [
    name,
    base,
    ...(problem || removedAt ? ['-', '-'] : [String(files), `+${added} -${removed}`]),
    sessions.join(',') || '-',
    worktree,
  ]),
]

export function describeMerge({ outcome, into, conflicts, committed }: MergeResult): string {
  if (outcome === 'nothing-to-merge') return `There is nothing to merge into ${into}`
  if (outcome === 'merged') return `${committed ? 'Committed its work, and merged' : 'Merged'} into ${into}`
  return [`Nothing was merged into ${into}, because of conflicts in:`, ...conflicts.map(oneLine)].join('\n  ')
}

export const describeRemoval = (notKept: RemovalPlan['tooLarge']): string[] => [
  'Removed. Restoring the task brings it back.',
  ...notKept.map(
    ({ path, bytes }) => `Ignored, and too large to keep: ${oneLine(path)} (${formatBytes(bytes)})`,
  ),
]
