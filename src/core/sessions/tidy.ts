import { join } from 'node:path'
import type { HostId } from '../../shared/session'
import type { Installation } from '../installation'
import { trimLogs } from '../output/log-writer'
import { findOwnedProcesses } from '../processes/ownership'
import { readProcesses } from '../processes/process-table'
import { sessionDir } from '../storage/data-dir'
import { isDamaged } from '../storage/stored-file'
import { killWindows } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'
import { endSession, lastPlace, ownerOf } from './end'
import { deleteSessionFiles, readRecord, updateRecord } from './record'
import { installRuntime } from './runtime'
import { saveScreen } from './saved-screen'
import { isLive, listSessions, type Session, withSession } from './session'

export const KEPT_FINISHED_SESSIONS = 100

/** Moves a dead pane's screen and exit code to disk, and frees the pane. */
function collectDeadPane(installation: Installation, { id }: Session): Promise<void> {
  return withSession(installation, id, async (session) => {
    const { pane, server, ended } = session
    if (!pane?.dead) return
    await saveScreen(installation, session, pane)
    await updateRecord(installation, id, { ...lastPlace(session), ended })
    await killWindows(server, [pane])
  })
}

async function findExpired(server: TmuxServer, sessions: Session[]): Promise<Session[]> {
  const finished = sessions.filter(({ ended, record }) => ended && !record.placed)
  const oldest = finished.toSorted((a, b) => b.ended!.at - a.ended!.at).slice(KEPT_FINISHED_SESSIONS)
  const expired = oldest.filter(({ pane }) => !pane || pane.dead)
  if (expired.length === 0) return []
  // A child that detached itself has no pane, and the record is the only way left to end it.
  const owners = expired.map(({ id }) => ownerOf(id, []))
  const children = await findOwnedProcesses(server.host, await readProcesses(server.host), owners)
  return expired.filter(({ id }) => !children.get(id)?.length)
}

function deleteIfStillExpired(installation: Installation, { id }: Session): Promise<void> {
  return installation.local.withLock(id, async () => {
    const record = readRecord(installation, id)
    if (record?.ended && !record.placed) await deleteSessionFiles(installation, record)
  })
}

/** Writes back each record that was read from its last good copy. */
async function mendRecords(installation: Installation, sessions: Session[]): Promise<void> {
  for (const { id } of sessions)
    if (isDamaged(join(sessionDir(installation.dataDir, id), 'record.json')))
      await updateRecord(installation, id, {})
}

async function stopLogs(server: TmuxServer, sessions: Session[]): Promise<void> {
  const commands = sessions.filter(isLive).map(({ pane }) => ['pipe-pane', '-t', pane.id])
  if (commands.length > 0) await server.run(commands)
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
    if (!settings.outputLogEnabled) await stopLogs(server, sessions)
    for (const { id, record } of sessions) if (record.awaitsEnd) await endSession(installation, id)
    for (const session of sessions) if (session.pane?.dead) await collectDeadPane(installation, session)
    for (const session of await findExpired(server, sessions))
      await deleteIfStillExpired(installation, session)
  })
}
