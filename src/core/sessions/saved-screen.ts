import { join } from 'node:path'
import { z } from 'zod'
import { LOCAL_HOST, type Snapshot, terminalSize } from '../../shared/session'
import type { Installation } from '../installation'
import type { LiveSession, Locked, Session } from '../model/session'
import { endOf, findLine, readRange, withLog } from '../output/log'
import { sessionDir } from '../storage/data-dir'
import { encodeStored, type Format } from '../storage/stored-file'
import { logUnlessAway } from '../tmux/errors'
import { forgetPacked } from '../tmux/packed-history'
import type { Pane } from '../tmux/panes'
import { capturePane, textSnapshot } from '../tmux/snapshot'
import { captureUncleared } from './cleared-history'
import { updateRecord } from './record'
import { screenFile } from './starting'

/** Bounds the time that a rebuild takes where lines are huge. */
const MOST_REPLAYED_BYTES = 2 * 2 ** 20
/** A cached screen crosses the link again and again, so it holds little scrollback. */
const CACHED_LINES = 100

const format: Format<Snapshot> = {
  version: 1,
  schema: terminalSize.extend({ data: z.string() }),
  parse: JSON.parse,
}
const screenPath = ({ dataDir }: Installation, { id }: Session): string => screenFile(sessionDir(dataDir, id))

/** The file keeps the name that the first release gave it. */
const cachedScreenPath = ({ dataDir }: Installation, { id }: Session): string =>
  join(sessionDir(dataDir, id), 'glimpse.json')

async function capture(installation: Installation, session: Session, pane: Pane): Promise<Snapshot> {
  return textSnapshot(await captureUncleared(session, pane, installation.settings().scrollbackLines))
}

/** Resolves once the screen and scrollback are safely on disk. */
export async function saveScreen(installation: Installation, session: Session, pane: Pane): Promise<void> {
  const screen = await capture(installation, session, pane)
  await installation.local.writeFile(screenPath(installation, session), encodeStored(screen, format))
}

/** Keeps the screen of a remote session here, to show while its host cannot be reached. */
export async function cacheScreen(installation: Installation, session: LiveSession): Promise<void> {
  const screen = textSnapshot(await capturePane(session.pane, CACHED_LINES))
  await installation.local.writeFile(cachedScreenPath(installation, session), encodeStored(screen, format))
}

/** For a session whose screen was never saved, as after a reboot. */
async function screenFromLog(session: Session, scrollback: number): Promise<Snapshot> {
  const { size, clearedAboveLine = 0 } = session.record
  const output = await withLog(session, async (log) => {
    const { line } = await endOf(log)
    const { byte } = await findLine(
      log,
      Math.max(line - scrollback - size.rows, Math.min(clearedAboveLine, line)),
    )
    return readRange(log, Math.max(byte, log.endByte - MOST_REPLAYED_BYTES), log.endByte)
  })
  if (output.length === 0) return { ...size, data: '' }
  // Loaded on demand: it holds a whole terminal emulator.
  const { rebuildScreen } = await import('../output/rebuild-screen')
  return rebuildScreen(output, size, scrollback)
}

/** The last screen and scrollback of a session that is asleep or has finished. Never wakes it. */
export async function lastScreen(installation: Installation, session: Session): Promise<Snapshot> {
  // Another process may be collecting the pane, and then has saved its screen first.
  const captured =
    session.pane &&
    (await capture(installation, session, session.pane).catch(
      logUnlessAway(installation.log, 'A pane could not be captured'),
    ))
  return (
    captured ??
    installation.files.load(screenPath(installation, session), format).value ??
    // This machine's logs can be read even while a server cannot be asked.
    (session.outage && session.record.host !== LOCAL_HOST
      ? (installation.files.load(cachedScreenPath(installation, session), format).value ?? {
          ...session.record.size,
          data: '',
        })
      : screenFromLog(session, installation.settings().scrollbackLines))
  )
}

/** Drops the lines above the screen, wherever they would come back from: tmux, the saved screen and the log's end. */
export async function clearScrollback(installation: Installation, session: Locked<Session>): Promise<void> {
  const { id, server, pane, record } = session
  const { rows } = pane ?? record.size
  if (pane) await server.run([['clear-history', '-t', pane.id], forgetPacked(pane.id)])
  const saved = !pane && installation.files.load(screenPath(installation, session), format).value
  if (saved) {
    const screen = { ...saved, data: saved.data.split('\r\n').slice(-rows).join('\r\n') }
    await installation.local.writeFile(screenPath(installation, session), encodeStored(screen, format))
  }
  const { line } = await withLog(session, endOf)
  await updateRecord(installation, id, { clearedAboveLine: Math.max(0, line - rows + 1) })
}
