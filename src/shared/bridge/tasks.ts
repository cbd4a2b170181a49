import { z } from 'zod'
import { type Changes, commentSchema, type FileDiff, type Notes } from '../review'
import { type SessionId, sessionId } from '../session'
import {
  type Folder,
  folderSchema,
  type MergeResult,
  plainText,
  type Project,
  type RemovalPlan,
  type RepositoryFacts,
  type Task,
  type TaskId,
  taskId,
  type TaskOutline,
  taskRequest,
} from '../tasks'
import { call, event } from './declare'
import type { TerminalEditor } from './links'

const commitMessage = plainText('a message', 100_000)
const fingerprint = z.string().regex(/^[0-9a-f]{64}$/)

export const tasks = {
  /** Removed ones too. git is not asked. */
  list: call().returns<TaskOutline[]>(),
  onChanged: event<TaskOutline[]>(),
  /** Asks git, which nothing does until a client wants to know. */
  describe: call(taskId).returns<Task>(),
  repository: call(folderSchema).returns<RepositoryFacts>(),
  /** The folder's tundra.json. It has no commands if there is none. */
  project: call(folderSchema).returns<Project>(),
  /** The user has read the commands that have this fingerprint. */
  approve: call(fingerprint).returns(),
  /** Starts the terminals of the folder's tundra.json that are not open yet. Rejects unless it is approved. */
  openTerminals: call(folderSchema).returns<SessionId[]>(),
  create: call(folderSchema, taskRequest).returns<TaskId[]>(),
  adopt: call(folderSchema).returns<TaskId>(),
  /** False if there was nothing to commit. */
  commit: call(taskId, commitMessage).returns<boolean>(),
  update: call(taskId).returns<MergeResult>(),
  /** With `isTrial` it only says what would happen. */
  merge: call(
    taskId,
    z.object({
      squash: z.boolean().optional(),
      message: commitMessage.optional(),
      isTrial: z.boolean().optional(),
    }),
  ).returns<MergeResult>(),
  /** Gives the remote's name. */
  push: call(taskId).returns<string>(),
  /** Gives its address. */
  openPullRequest: call(taskId).returns<string>(),
  planRemoval: call(taskId).returns<RemovalPlan>(),
  /** Without `force`, it rejects if there is unmerged work. */
  remove: call(taskId, z.object({ force: z.boolean() })).returns(),
  restore: call(taskId).returns(),
}

const path = plainText('a path', 4096)

/** A review is named by the top of its worktree, which `find` gives. */
export const reviews = {
  find: call(folderSchema).returns<Folder>(),
  /** `null` if they still have the stamp that the client gives. */
  changes: call(folderSchema, z.string().nullable()).returns<Changes | null>(),
  /** Only a file that is among the changes can be read. */
  file: call(folderSchema, path).returns<FileDiff>(),
  /** As `links.edit` does, for a file among the changes. */
  edit: call(folderSchema, path, z.int().positive()).returns<TerminalEditor | null>(),
  notes: call(folderSchema).returns<Notes>(),
  /** Adds it, or replaces the one with its id. */
  saveComment: call(folderSchema, commentSchema).returns(),
  deleteComment: call(folderSchema, z.uuid()).returns(),
  /** Takes the file's stamp, or `null` to take the mark away. */
  markViewed: call(folderSchema, path, z.string().max(200).nullable()).returns(),
  /** Sends all comments to this session's agent as one message, and then deletes them. Gives their number. */
  send: call(folderSchema, sessionId).returns<number>(),
  onNotes: event<Folder & { notes: Notes }>(),
}
