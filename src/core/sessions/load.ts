import { type HostId, LOCAL_HOST, type Outage, type SessionId } from '../../shared/session'
import type { Host } from '../hosts/host'
import type { Installation } from '../installation'
import type { Ending, Locked, Session, SessionRecord } from '../model/session'
import { readProcesses } from '../processes/process-table'
import { cacheKind } from '../storage/caches'
import { sessionDir } from '../storage/data-dir'
import { NoClientError } from '../tmux/errors'
import { listPanes, type Pane } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'
import type { TmuxServers } from '../tmux/servers'
import { lockSession, readRecord, readRecords, requireRecord } from './record'
import { exitFile, isBeingCreated, settleStart, withKnownStarts } from './starting'

export async function readEndings(server: { host: Host }, dirs: string[]): Promise<(Ending | null)[]> {
  const stats = await server.host.stat(dirs.map(exitFile))
  const written = dirs.filter((_, at) => stats[at]?.size)
  const codes = await server.host.readFiles(written.map(exitFile))
  return stats.map((file) => {
    const code = file?.size ? codes.shift() : null
    return file && code ? { at: Math.round(file.modifiedAt), exitCode: Number(code) } : null
  })
}

function outageOf({ clients: { mismatch } }: TmuxServer, pane: Pane | null): Outage | undefined {
  const isAffected = mismatch && (pane || !mismatch.takesCommands)
  return isAffected ? { problem: mismatch.problem, isRetrying: false } : undefined
}

/** Makes a session of each of the records that are of this host. */
export async function joinRecords(
  servers: TmuxServers,
  stored: SessionRecord[],
  panes: Pane[],
): Promise<Session[]> {
  const dirOf = ({ id }: SessionRecord): string => sessionDir(servers.info.dataDir, id)
  const records = await withKnownStarts(
    servers,
    stored.filter(({ host }) => host === servers.host.id),
  )
  const open = records.filter((record) => !record.ended)
  const endings = await readEndings(servers, open.map(dirOf))
  const endingOf = new Map(open.map(({ id }, at) => [id, endings[at]]))
  // Someone attached from outside may have added panes. Ours is the first.
  const paneOf = new Map(panes.toReversed().map((pane) => [`${pane.server.name} ${pane.session}`, pane]))
  return records.map((record) => {
    const server = servers.named(record.server)
    // Until its command has started, a pane is printing old output and can take no keys.
    const pane = (!record.starting && paneOf.get(`${record.server} ${record.id}`)) || null
    const ended = record.ended ?? endingOf.get(record.id) ?? null
    const outage = ended && !record.awaitsEnd ? undefined : outageOf(server, pane)
    return { id: record.id, record, server, dir: dirOf(record), pane, ended, ...(outage && { outage }) }
  })
}

/** Whether to list it. A session that is only just being created would pass for asleep. */
export function isListed({ record, pane, ended }: Session, stored: SessionRecord): boolean {
  return !isBeingCreated(stored) || (!record.starting && (pane !== null || ended !== null))
}

/** Asks each server. One that no tmux can talk to gives nothing, and its sessions get an outage instead. */
export async function askEach<T>(
  servers: TmuxServer[],
  ask: (server: TmuxServer) => Promise<T[]>,
): Promise<T[]> {
  const answers = servers.map((server) =>
    ask(server).catch((error: unknown) => {
      if (error instanceof NoClientError && server.host.id === LOCAL_HOST) return []
      throw error
    }),
  )
  return (await Promise.all(answers)).flat()
}

export interface HostSessions {
  /** Oldest first. */
  sessions: Session[]
  /** The panes of tmux sessions on our servers that have no record. */
  orphans: Pane[]
}

export async function listSessions(installation: Installation, host: HostId): Promise<HostSessions> {
  const servers = await installation.servers(host)
  // Records before panes: a record gets its pid after its pane exists, so a new session is never taken for asleep.
  const records = (await readRecords(installation)).filter((record) => record.host === host)
  const panes = await askEach(await servers.inUse(records), listPanes)
  const sessions = await joinRecords(servers, records, panes)
  const known = new Set(records.map(({ id }) => id))
  return {
    sessions: sessions.filter((session, at) => isListed(session, records[at]!)),
    orphans: panes.filter(({ session }) => !known.has(session) && !readRecord(installation, session)),
  }
}

export async function loadSession<Id extends SessionId>(
  installation: Installation,
  id: Id,
): Promise<Session & { id: Id }> {
  const record = requireRecord(installation, id)
  const servers = await installation.servers(record.host)
  const [session] = await joinRecords(servers, [record], await listPanes(servers.named(record.server), id))
  return { ...session!, id }
}

/** Takes the session's lock, and gives `work` the session as it is then. */
export async function withSession<T>(
  installation: Installation,
  id: SessionId,
  work: (session: Locked<Session>) => Promise<T>,
): Promise<T> {
  requireRecord(installation, id)
  return lockSession(installation, id, async (locked) => {
    await settleStart(installation, locked)
    return work(await loadSession(installation, locked))
  })
}

/** A shell's folder and program are taken from its pane, so that pane goes out of date. A command's are not. */
const SHELL_PANE_LIFETIME_MS = 250

const recentPanes = cacheKind<{ pane: Pane; seenAt: number }>(1000)

/** Notes the pane of a session that was just loaded, for `recentSession`. */
export function remember<T extends Session>(session: T): T {
  const { id, pane, server } = session
  if (pane) server.caches.of(recentPanes).set(id, { pane, seenAt: performance.now() })
  return session
}

async function confirmedPane({ id, record, server }: Session): Promise<Pane | null> {
  if (record.starting) return null
  const [known, pid] = [server.caches.of(recentPanes).get(id), record.pids.at(-1)]
  if (!known || !pid || (record.runsShell && performance.now() - known.seenAt > SHELL_PANE_LIFETIME_MS))
    return null
  const command = (await readProcesses(server.host, [pid])).get(pid)
  return command?.parent === known.pane.pid ? known.pane : null
}

/**
 * `loadSession` without starting a tmux client, wherever the kernel confirms that the pane seen earlier still
 * runs the command. That pane's size, title and times can be old, and a finished session comes without one.
 */
export async function recentSession<Id extends SessionId>(
  installation: Installation,
  id: Id,
): Promise<Session & { id: Id }> {
  const record = requireRecord(installation, id)
  const session = { ...(await joinRecords(await installation.servers(record.host), [record], []))[0]!, id }
  if (session.ended) return session
  const pane = await confirmedPane(session)
  return pane ? { ...session, pane } : remember(await loadSession(installation, id))
}
