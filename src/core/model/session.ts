// What a session is. Nothing here loads or changes one, so the folders that only inspect sessions may import it.
import { z } from 'zod'
import { onDemandMark } from '../../shared/on-demand'
import {
  hostId,
  type HostId,
  memoryLimitMiB,
  type Outage,
  pausedBy,
  type SessionId,
  sessionId,
  terminalSize,
} from '../../shared/session'
import type { Pane } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'

/** What is stored about a session, in its record.json. */
export const recordSchema = z.object({
  id: sessionId,
  host: hostId,
  /** Names the tmux server that it runs on, or last ran on. See `TmuxServers`. */
  server: z
    .string()
    .regex(/^[\w.-]+$/)
    .optional(),
  /** The shell that it runs, or wakes to. The first release did not note it. */
  shell: z.string().optional(),
  /** `null` until the user or a script names it. */
  name: z.string().nullable(),
  /** What it was asked to run; `null` for a shell. */
  command: z.array(z.string()).nullable(),
  /** A woken session runs a shell, whatever its command was. */
  runsShell: z.boolean(),
  cwd: z.string(),
  size: terminalSize,
  startedAt: z.number(),
  /** When it was started or last woken. */
  launchedAt: z.number(),
  /** Oldest first. Each wake adds one. */
  pids: z.array(z.int()),
  /** It has variables that cannot be restored: it was adopted, or given them by the first release. */
  hasCustomEnvironment: z.boolean(),
  pinned: z.boolean(),
  /** The user has it on a canvas, so it is kept however old. */
  placed: z.boolean(),
  ended: z.object({ at: z.number(), exitCode: z.int().nullable() }).nullable(),
  /** It was closed while its host could not be reached, so its processes have yet to be ended. */
  awaitsEnd: z.boolean().optional(),
  /** It can outlast the processes, as after a reboot, so ask `pauseOf` whether the session is paused now. */
  paused: z
    .object({
      by: pausedBy,
      reason: z.string(),
      at: z.number(),
      availableBytes: z.number().optional(),
      /** The processes to continue, parents first. */
      processes: z.array(z.object({ pid: z.int(), started: z.string() })),
    })
    .optional(),
  /** When its last pause ended. */
  resumedAt: z.number().optional(),
  memoryLimitMiB: memoryLimitMiB.optional(),
  /** The user has cleared the scrollback above this line of the log. */
  clearedAboveLine: z.int().optional(),
  /** Why it was ended to free memory. */
  endedBecause: z.string().optional(),
  /** The task in whose worktree it was started. */
  task: z.string().optional(),
  /** The user has let its server sleep, and start again on its next connection. */
  onDemand: onDemandMark.optional(),
  /** A start or a wake is under way, or was cut short. These fields apply once its command runs. */
  starting: z.object({ cwd: z.string(), runsShell: z.boolean(), launchedAt: z.number() }).optional(),
})

export type SessionRecord = z.infer<typeof recordSchema>
export type Pause = NonNullable<SessionRecord['paused']>
export type Ending = NonNullable<SessionRecord['ended']>

/** A record joined with what tmux and the host said about it at one moment. */
export interface Session {
  id: SessionId
  record: SessionRecord
  server: TmuxServer
  /** Its folder on its host. */
  dir: string
  /** A finished session has one while its children run, and until its dead pane is collected. */
  pane: Pane | null
  ended: Ending | null
  /** Set when its host or its server cannot be reached or attached to. Having no pane may then say nothing. */
  outage?: Outage
}

export type LiveSession = Session & { pane: Pane; ended: null }

declare const holdsLock: unique symbol

/** The id of a session whose lock is held. Only `lockSession` makes one. */
export type LockedId = SessionId & { readonly [holdsLock]: true }

/** A session that was read under its lock. Whatever starts or ends its processes takes no other. */
export type Locked<S extends Session> = S & { id: LockedId }

export function isLive(session: Session): session is LiveSession {
  return session.ended === null && session.pane !== null && !session.pane.dead
}

export const isAsleep = (session: Session): boolean =>
  session.ended === null && !session.outage && !isLive(session)

/** `null` unless it is paused now. A session whose host is away is taken to be as it was left. */
export function pauseOf({ record: { paused }, pane, outage, ended }: Session): Pause | null {
  if (!paused) return null
  // A command that has finished can have left a detached process behind, and that is what was paused.
  const isOfLeftovers = ended !== null && paused.at > ended.at
  return outage || (pane && !pane.dead) || isOfLeftovers ? paused : null
}

/** The command's own pid; `null` while asleep. */
export const pidOf = (session: Session): number | null =>
  isAsleep(session) ? null : (session.record.pids.at(-1) ?? null)

export const runtimeOf = ({ record, ended }: Session, now = Date.now()): number =>
  Math.max(0, (ended?.at ?? now) - record.startedAt)

export const hostsOf = (records: SessionRecord[]): HostId[] => [...new Set(records.map(({ host }) => host))]

/** Why each of these sessions' hosts could not be asked. */
export const problemsOf = (sessions: Session[]): string[] => [
  ...new Set(sessions.flatMap(({ outage }) => outage?.problem ?? [])),
]

/**
 * Calls `read` once for each host, with that host's sessions and the tmux server of the first of them. `read` gives
 * one answer for each session, and the answers come back in the order of `sessions`. So a reader can ask a host
 * about many sessions in one call, and its callers may pass sessions of any hosts.
 */
export async function mapByHost<S extends Pick<Session, 'server'>, Answer>(
  sessions: S[],
  read: (server: TmuxServer, sessions: S[]) => Promise<Answer[]>,
): Promise<Answer[]> {
  const hosts = [...new Set(sessions.map(({ server }) => server.host))]
  const answers = await Promise.all(
    hosts.map(async (host) => {
      const own = sessions.filter(({ server }) => server.host === host)
      return (await read(own[0]!.server, own)).values()
    }),
  )
  return sessions.map(({ server }) => answers[hosts.indexOf(server.host)]!.next().value as Answer)
}
