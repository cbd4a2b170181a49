import { z } from 'zod'
import type { OnDemandSummary } from './on-demand'

export const LOCAL_HOST = 'local'
export const hostId = z.string().min(1).max(255)
export type HostId = string

/** An id names a folder and a tmux session, so it holds nothing that either would interpret. */
export const sessionId = z.string().regex(/^t[a-z0-9]{7}$/, 'not a session id')
export type SessionId = string

export const sessionName = z
  .string()
  .trim()
  .min(1, 'a name cannot be empty')
  .max(200, 'a name holds at most 200 characters')

export const terminalSize = z.object({ cols: z.int().min(2).max(1000), rows: z.int().min(2).max(500) })
export type TerminalSize = z.infer<typeof terminalSize>
export const DEFAULT_SIZE: TerminalSize = { cols: 100, rows: 30 }

/** tmux dates output in whole seconds, rounded down, so some may be this much later than its date. */
export const TMUX_CLOCK_MS = 1000

/** `unknown` while its host cannot be reached. */
export type SessionState = 'idle' | 'running' | 'waiting' | 'hibernated' | 'asleep' | 'exited' | 'unknown'

/** Why a session's host cannot be asked about it. */
export interface Outage {
  /** `null` until an attempt to connect has failed. */
  problem: string | null
  isRetrying: boolean
}

/** Only a pause for `pressure` ever lifts itself. */
export const pausedBy = z.enum(['user', 'limit', 'pressure'])
export type PausedBy = z.infer<typeof pausedBy>

const LIMIT_RANGE = 'a limit is a number of MiB from 1 to 1073741824'
export const memoryLimitMiB = z
  .number(LIMIT_RANGE)
  .min(1, LIMIT_RANGE)
  .max(2 ** 30, LIMIT_RANGE)

/** Reads a limit as a user types it. `null` for "off". */
export function parseLimit(text: string): number | null {
  if (text.toLowerCase() === 'off') return null
  const limit = memoryLimitMiB.safeParse(/^\d+(\.\d+)?$/.test(text) ? Number(text) : text)
  if (limit.success) return limit.data
  throw new Error(`${JSON.stringify(text)} will not do: ${LIMIT_RANGE}, or "off"`)
}

export interface AgentSummary {
  kind: string
  status: 'working' | 'needs-you' | 'done' | 'unknown'
  conversationId: string | null
}

/** A session as the CLI, the MCP server and the bridge report it. */
export interface SessionSummary {
  id: SessionId
  /** The name it was given, else its program and folder. */
  name: string
  /** What its program calls itself, if that says more than the name. */
  title: string | null
  pid: number | null
  command: string
  cwd: string
  host: HostId
  state: SessionState
  waitingForInput: boolean
  exitCode: number | null
  /** ISO 8601. */
  startedAt: string
  runtimeMs: number
  agent: AgentSummary | null
  /** Its processes are stopped until it is resumed. */
  paused: boolean
  pauseReason: string | null
  /** It is paused when it uses more than this. */
  memoryLimitMiB: number | null
  /** Only a session whose server starts on demand has this. */
  onDemand?: OnDemandSummary
}

/** What a program that waits for input is asking. */
export interface Question {
  text: string
  /** The answer is not echoed, as for a password. */
  secret: boolean
}

/** A terminal's contents, as bytes that rebuild them in an empty terminal of that size. */
export interface Snapshot extends TerminalSize {
  data: string
  /** This snapshot holds only the screen. Another, with the scrollback, follows. */
  isPartial?: boolean
}
