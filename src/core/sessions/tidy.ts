import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { HostId } from '../../shared/session'
import type { Installation } from '../installation'
import { isLive, type Session } from '../model/session'
import { trimLogs } from '../output/log-writer'
import { sessionDir } from '../storage/data-dir'
import { unlessAway } from '../tmux/errors'
import { killWindows, listPanes, type Pane } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'
import { endSession, lastPlace, ownerOf } from './end'
import { forgetCommand, handOverCommands } from './inheritance'
import { installRuntime } from './launch'
import { askEach, listSessions } from './load'
import { deleteSessionFiles, lockSession, newSessionsDir, readRecord, updateRecord } from './record'
import { saveScreen } from './saved-screen'
import { settleStarts } from './starting'

export const KEPT_FINISHED_SESSIONS = 100
/** A new session's folder is made in a moment, so one of this age was left by a process that was killed. */
const ABANDONED_MS = 60_000

/** Moves the screens and exit codes of dead panes to disk, and frees the panes. */
async function collectDeadPanes(installation: Installation, sessions: Session[]): Promise<void> {
  const collected: Pane[] = []
  try {
    for (const session of sessions) {
      const { id, pane, ended, record } = session
      if (!pane?.dead) continue
      await lockSession(installation, id, async () => {
        // Whoever has ended or woken it since the listing has seen to its pane. Else the next tidying does.
        if (!isDeepStrictEqual(readRecord(installation, id), record)) return
        await saveScreen(installation, session, pane)
        await updateRecord(installation, id, { ...lastPlace(session), ended })
        collected.push(pane)
      })
    }
  } finally {
    await killWindows(collected)
  }
}

async function findExpired(server: TmuxServer, sessions: Session[]): Promise<Session[]> {
  const finished = sessions.filter(({ ended, record }) => ended && !record.placed)
  const oldest = finished.toSorted((a, b) => b.ended!.at - a.ended!.at).slice(KEPT_FINISHED_SESSIONS)
  const expired = oldest.filter(({ pane }) => !pane || pane.dead)
  if (expired.length === 0) return []
  // A child that detached itself has no pane, and the record is the only way left to end it.
  const owners = expired.map(({ id }) => ownerOf(id, []))
  const children = await server.processes.ownedBy(owners)
  return expired.filter(({ id }) => !children.get(id)?.length)
}

function deleteIfStillExpired(installation: Installation, { id }: Session): Promise<boolean> {
  return lockSession(installation, id, async () => {
    const record = readRecord(installation, id)
    if (!record?.ended || record.placed) return false
    await deleteSessionFiles(installation, record)
    return true
  })
}

async function deleteAbandonedFolders({ local, dataDir }: Installation): Promise<void> {
  const [names = []] = await local.listFolders([newSessionsDir(dataDir)])
  const paths = names.map((name) => join(newSessionsDir(dataDir), name))
  const folders = await local.stat(paths)
  await local.remove(
    paths.filter((_, at) => Date.now() - (folders[at]?.modifiedAt ?? Infinity) > ABANDONED_MS),
  )
}

/** Ends a server other than the current one once nothing uses it. The current one takes over its sleepers. */
async function retire(other: TmuxServer, current: TmuxServer): Promise<void> {
  const isUnused = async (): Promise<boolean> =>
    (await listPanes(other)).length === 0 && !(await other.run([['list-clients']]))[0]
  if (!(await isUnused())) return
  const handOver = await handOverCommands(other)
  if (handOver.length > 0) await current.create(handOver)
  await other.exclusively(async () => {
    if (!(await isUnused())) return
    await other.host.run(await other.argv('kill-server'))
    await other.host.remove([other.socket])
  })
}

/** Writes back each record that was read from its last good copy. */
async function mendRecords(installation: Installation, sessions: Session[]): Promise<void> {
  for (const { id } of sessions)
    if (installation.files.isDamaged(join(sessionDir(installation.dataDir, id), 'record.json')))
      await updateRecord(installation, id, {})
}

async function stopLogs(server: TmuxServer, sessions: Session[]): Promise<string[]> {
  const own = sessions.filter(isLive).filter((session) => session.server === server)
  return own.length > 0 ? server.run(own.map(({ pane }) => ['pipe-pane', '-t', pane.id])) : []
}

/**
 * Collects dead panes, and applies the limits on finished sessions and the settings for logs.
 * Whoever creates a session calls this afterwards, so that the limits hold with the app closed.
 */
export async function tidySessions(installation: Installation, host: HostId): Promise<void> {
  const server = await installation.server(host)
  return server.host.withLock('tidy', async () => {
    const settings = installation.settings()
    const { sessions } = await listSessions(installation, host)
    // First, since on a full disk the rest may fail for lack of the room that this makes.
    await trimLogs(server, await installRuntime(server), settings)
    await mendRecords(installation, sessions)
    await unlessAway(settleStarts(installation, host))
    await deleteAbandonedFolders(installation)
    const running = await (await installation.servers(host)).inUse()
    if (!settings.outputLogEnabled) await askEach(running, (each) => stopLogs(each, sessions))
    for (const { id, record } of sessions)
      if (record.awaitsEnd) await unlessAway(endSession(installation, id))
    await collectDeadPanes(installation, sessions)
    const deleted: Session[] = []
    for (const session of await findExpired(server, sessions))
      if (await deleteIfStillExpired(installation, session)) deleted.push(session)
    for (const each of running) {
      if (deleted.length > 0) await unlessAway(each.run(deleted.map(({ id }) => forgetCommand(id))))
      if (each !== server) await unlessAway(retire(each, server))
    }
  })
}
