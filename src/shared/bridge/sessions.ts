import { z } from 'zod'
import { INPUT_LIMIT, MAX_INPUT_BYTES } from '../limits'
import {
  hostId,
  memoryLimitMiB,
  sessionId,
  type SessionId,
  sessionName,
  type Snapshot,
  terminalSize,
} from '../session'
import type { Preview, SessionChanges, SessionView } from '../session-view'
import { call, event, message } from './declare'

const input = z.string().max(MAX_INPUT_BYTES, INPUT_LIMIT)
const ids = z.array(sessionId).max(10_000)
/** `#fff` is allowed too, which tmux does not read. */
const color = z
  .string()
  .regex(/^#([0-9a-f]{3}){1,2}$/i)
  .transform((hex) => (hex.length === 4 ? hex.replace(/\w/g, '$&$&') : hex))

const sessionRequest = z.strictObject({
  host: hostId.optional(),
  name: sessionName.optional(),
  command: z.array(z.string()).min(1).optional(),
  cwd: z.string().optional(),
  /** In place of `cwd`: the folder that this session of the same host is in now, or the nearest that is left. */
  inFolderOf: sessionId.optional(),
  size: terminalSize.optional(),
  placed: z.boolean().optional(),
})
export type NewSession = z.infer<typeof sessionRequest>

export const sessions = {
  list: call().returns<SessionView[]>(),
  create: call(sessionRequest).returns<SessionView>(),
  /** `null` restores the default title. */
  rename: call(sessionId, sessionName.nullable()).returns(),
  pin: call(sessionId, z.boolean()).returns(),
  /** Stops its processes where they are. Keys are held until `resume`, or until Ctrl-C. */
  pause: call(sessionId).returns(),
  resume: call(sessionId).returns(),
  /** It is paused when it uses more than this many MiB. `null` removes the limit. */
  setLimit: call(sessionId, memoryLimitMiB.nullable()).returns(),
  send: call(sessionId, input).returns(),
  /** What ending or sleeping each would interrupt, if anything. */
  liveWork: call(ids, z.object({ programsOnly: z.boolean() })).returns<
    { id: SessionId; description: string }[]
  >(),
  sleep: call(sessionId).returns(),
  wake: call(sessionId).returns(),
  /** Ends it because its terminal was closed. `reopen` brings it back asleep. */
  close: call(sessionId).returns(),
  reopen: call(sessionId).returns(),
  /** The command that a sleeping or finished session was running, to be offered again. */
  interruptedCommand: call(sessionId).returns<string | null>(),
  /** Runs its command again. A shell is given `line`, else the command that was interrupted. */
  startAgain: call(sessionId, input.nullable()).returns(),
  /** Gives a record to the tmux session of that name. */
  adopt: call(hostId, z.string()).returns<SessionView>(),
  onChanged: event<SessionChanges>(),
}

const viewReport = z.object({
  /** Showing a live xterm. */
  live: ids,
  /** Live or a preview. */
  onScreen: ids,
  selected: ids,
  focused: sessionId.nullable(),
})
export type ViewReport = z.infer<typeof viewReport>

export const terminal = {
  /** Asks for a snapshot and the stream after it. `hasContents` is true for an xterm that was only parked. */
  view: message(sessionId, z.object({ hasContents: z.boolean() })),
  /** The renderer has disposed of this terminal's xterm. */
  forget: message(sessionId),
  acknowledge: message(sessionId, z.int().nonnegative()),
  write: message(sessionId, input),
  /** Bytes that are not UTF-8, one to a character: mouse reports in the oldest encoding. */
  writeBinary: message(sessionId, z.string().max(256)),
  paste: call(sessionId, input).returns(),
  resize: call(sessionId, terminalSize).returns(),
  /** Drops the lines above the screen, for every viewer and for good. The log keeps them. */
  clearScrollback: call(sessionId).returns(),
  previews: call(ids).returns<Preview[]>(),
  report: message(viewReport),
  /** tmux answers programs that ask for the terminal's colours. */
  setColors: message(
    z.object({
      foreground: color,
      background: color,
      cursor: color.optional(),
      ansi: z.array(color).length(16).optional(),
    }),
  ),
  onSnapshot: event<{ id: SessionId; snapshot: Snapshot }>(),
  onOutput: event<{ id: SessionId; bytes: Uint8Array }>(),
  onRelease: event<SessionId>(),
}
