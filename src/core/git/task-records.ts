// What is stored about tasks. It stands below `sessions`, because a new session looks up whether it starts in a task.
import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import { hostId, type HostId, sessionId } from '../../shared/session'
import { isInside, type TaskId, taskId } from '../../shared/tasks'
import type { Environment } from '../hosts/host'
import type { Installation } from '../installation'
import { cacheKind } from '../storage/caches'
import type { Format } from '../storage/stored-file'

const schema = z.object({
  id: taskId,
  name: z.string(),
  host: hostId,
  repo: z.string(),
  worktree: z.string(),
  /** The branch that it began on. git says which one it is on now. */
  branch: z.string(),
  base: z.object({ name: z.string(), ref: z.string(), commit: z.string() }),
  port: z.int(),
  createdAt: z.number(),
  /** Its worktree and its branch were made elsewhere, so removing it leaves the branch. */
  isAdopted: z.boolean(),
  setup: z.enum(['none', 'unapproved', 'started']),
  /** `making` is a new task or, with `removal`, one that is being restored. */
  state: z.enum(['making', 'ready', 'removing', 'removed']),
  /** The process that is making or removing it. If that has died, the next reader completes or undoes the step. */
  owner: z.object({ pid: z.int(), started: z.string() }).optional(),
  removal: z
    .object({
      at: z.number(),
      /** The commits that its private ref holds. `tip` is that of its branch. */
      tip: z.string().nullable(),
      work: z
        .object({ head: z.string(), branch: z.string().nullable(), staged: z.string(), files: z.string() })
        .nullable(),
      sessions: z.array(sessionId),
      hasIgnored: z.boolean(),
      /** During a restore: whether that has to make the branch, and the name that the task had before. */
      restoring: z.object({ makesBranch: z.boolean(), name: z.string(), branch: z.string() }).optional(),
    })
    .optional(),
})
export type TaskRecord = z.infer<typeof schema>

const format: Format<TaskRecord> = { version: 1, schema }

/** It holds the record on this machine, and the prompt, the set-up script and the archives on the task's host. */
export const taskDir = (dataDir: string, id: TaskId): string => join(dataDir, 'tasks', id)

const cachedRecords = cacheKind<{ stamp: string; record: TaskRecord | null }>(10_000)

/** A record that has not changed is the same object as last time. */
export function readTask({ dataDir, files, caches }: Installation, id: TaskId): TaskRecord | null {
  const cache = caches.of(cachedRecords)
  const path = join(taskDir(dataDir, id), 'task.json')
  const stats = statSync(path, { throwIfNoEntry: false })
  if (!stats) return null
  const stamp = `${stats.ino}:${stats.mtimeMs}:${stats.size}`
  if (cache.get(id)?.stamp !== stamp) cache.set(id, { stamp, record: files.load(path, format).value })
  return cache.get(id)?.record ?? null
}

/** Oldest first, and in every state. */
export function readTasks(installation: Installation): TaskRecord[] {
  const folder = join(installation.dataDir, 'tasks')
  const ids = statSync(folder, { throwIfNoEntry: false }) ? readdirSync(folder) : []
  return ids
    .flatMap((id) => (taskId.safeParse(id).success && readTask(installation, id)) || [])
    .sort((a, b) => a.createdAt - b.createdAt)
}

export async function writeTask(
  { dataDir, files, local }: Installation,
  record: TaskRecord,
): Promise<TaskRecord> {
  await local.makeFolder(taskDir(dataDir, record.id))
  await files.save(join(taskDir(dataDir, record.id), 'task.json'), record, format)
  return record
}

/** The task whose worktree holds this folder. */
export const taskAt = (installation: Installation, host: HostId, folder: string): TaskRecord | undefined =>
  readTasks(installation).findLast(
    (task) => task.state !== 'removed' && task.host === host && isInside(folder, task.worktree),
  )

/** What each terminal of a task starts and wakes with. `dataDir` is that of its host. */
export const taskVariables = ({ id, name, port }: TaskRecord, dataDir: string): Environment => ({
  PORT: String(port),
  TUNDRA_TASK: name,
  TUNDRA_TASK_DIR: taskDir(dataDir, id),
})
