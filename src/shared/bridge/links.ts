import { z } from 'zod'
import { sessionId } from '../session'
import { call } from './declare'

/** One line of output can be read as a path in many ways, and all of them are looked up at once. */
export const MOST_PATH_GUESSES = 400
export const MAX_PATH_LENGTH = 1024

const MIB = 1024 * 1024
export const MAX_ATTACHMENT_MIB = 100
export const MAX_ATTACHMENT_BYTES = MAX_ATTACHMENT_MIB * MIB
export const MAX_CHUNK_BYTES = 4 * MIB

const path = z
  .string()
  .min(1)
  .max(MAX_PATH_LENGTH * 4)
  .refine((text) => !text.includes('\0'), 'a path cannot hold a NUL character')

const pathGuess = z.object({
  path,
  /** git names files from the top of the repository, wherever it is run. */
  isFromGit: z.boolean().optional(),
  /** The host name in a `file://` link. */
  machine: z.string().max(255).optional(),
})
export type PathGuess = z.infer<typeof pathGuess>

const place = z.object({
  /** It is a full path, so that no program can take it for an option. */
  path: path.startsWith('/', 'the path must start with /'),
  line: z.int().positive().optional(),
  column: z.int().positive().optional(),
})
export type Place = z.infer<typeof place>

/** An editor that runs in a terminal. The client starts it, since only the client knows where to put it. */
export interface TerminalEditor {
  command: string[]
  cwd: string
}

export const links = {
  /** The first of the guesses that names a file or folder on the session's host, and its full path. */
  find: call(sessionId, z.array(pathGuess).max(MOST_PATH_GUESSES)).returns<{
    index: number
    path: string
  } | null>(),
  /** Opens a file or folder of the session's host in the user's editor. `null` if the editor has its own window. */
  edit: call(sessionId, place).returns<TerminalEditor | null>(),
}

const uploadId = z.uuid()

/** Saves a pasted image or a dropped file on a session's host. The client sends it in chunks, one at a time. */
export const attachments = {
  /** Gives the id of the upload. */
  begin: call(
    sessionId,
    z.object({ name: z.string().max(1000), size: z.int().nonnegative() }),
  ).returns<string>(),
  append: call(
    uploadId,
    z.instanceof(Uint8Array).refine(({ length }) => length <= MAX_CHUNK_BYTES, 'the chunk is too large'),
  ).returns(),
  /** Gives the full path of the saved file. */
  finish: call(uploadId).returns<string>(),
  /** Removes what has arrived. An upload that is already over is left alone. */
  cancel: call(uploadId).returns(),
}
