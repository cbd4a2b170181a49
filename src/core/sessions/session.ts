import { join } from 'node:path'
import type { HostId, Outage, SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import { sessionDir } from '../storage/data-dir'
import { listPanes, type Pane } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'
import { type Ending, requireRecord, readRecords, type SessionRecord } from './record'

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
  /** Set when the host could not be asked, so that having no pane says nothing. */
  outage?: Outage
}

export type LiveSession = Session & { pane: Pane; ended: null }

export function isLive(session: Session): session is LiveSession {
  return session.ended === null && session.pane !== null && !session.pane.dead
}

export const isAsleep = (session: Session): boolean =>
  session.ended === null && !session.outage && !isLive(session)

/** The command's own pid; `null` while asleep. */
export const pidOf = (session: Session): number | null =>
  isAsleep(session) ? null : (session.record.pids.at(-1) ?? null)

export const runtimeOf = ({ record, ended }: Session, now = Date.now()): number =>
  Math.max(0, (ended?.at ?? now) - record.startedAt)

/** The wrapper writes this file when the command ends. */
export const exitFile = (dir: string): string => join(dir, 'exit')

export async function readEndings(server: TmuxServer, dirs: string[]): Promise<(Ending | null)[]> {
  const stats = await server.host.stat(dirs.map(exitFile))
  const written = dirs.filter((_, at) => stats[at]?.size)
  const codes = await server.host.readFiles(written.map(exitFile))
  return stats.map((file) => {
    const code = file?.size ? codes.shift() : null
    return file && code ? { at: Math.round(file.modifiedAt), exitCode: Number(code) } : null
  })
}

export async function joinRecords(
  server: TmuxServer,
  records: SessionRecord[],
  panes: Pane[],
): Promise<Session[]> {
  const dirOf = ({ id }: SessionRecord): string => sessionDir(server.info.dataDir, id)
  const open = records.filter((record) => !record.ended)
  const endings = await readEndings(server, open.map(dirOf))
  const endingOf = new Map(open.map(({ id }, at) => [id, endings[at]]))
  // Someone attached from outside may have added panes. Ours is the first.
  const paneOf = new Map(panes.toReversed().map((pane) => [pane.session, pane]))
  return records.map((record) => ({
    id: record.id,
    record,
    server,
    dir: dirOf(record),
    pane: paneOf.get(record.id) ?? null,
    ended: record.ended ?? endingOf.get(record.id) ?? null,
  }))
}

export interface HostSessions {
  /** Oldest first. */
  sessions: Session[]
  /** The panes of tmux sessions on our socket that have no record. */
  orphans: Pane[]
}

export async function listSessions(installation: Installation, host: HostId): Promise<HostSessions> {
  const server = await installation.server(host)
  // Records before panes: a record is written after its pane, so a new session is never taken for asleep.
  const records = (await readRecords(installation)).filter((record) => record.host === host)
  const panes = await listPanes(server)
  const known = new Set(records.map(({ id }) => id))
  return {
    sessions: await joinRecords(server, records, panes),
    orphans: panes.filter((pane) => !known.has(pane.session)),
  }
}

export async function loadSession(installation: Installation, id: SessionId): Promise<Session> {
  const record = requireRecord(installation, id)
  const server = await installation.server(record.host)
  const [session] = await joinRecords(server, [record], await listPanes(server, id))
  return session!
}

/** Send, sleep, wake and end each act on a fresh view under this lock, so that a key cannot race the reaper. */
export async function withSession<T>(
  installation: Installation,
  id: SessionId,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  requireRecord(installation, id)
  return installation.local.withLock(id, async () => work(await loadSession(installation, id)))
}
