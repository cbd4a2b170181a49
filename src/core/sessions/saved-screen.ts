import { join } from 'node:path'
import { z } from 'zod'
import { type Snapshot, terminalSize } from '../../shared/session'
import type { Installation } from '../installation'
import { sessionDir } from '../storage/data-dir'
import { encodeStored, type Format, loadStored } from '../storage/stored-file'
import type { Pane } from '../tmux/panes'
import { captureCommands, textSnapshot } from '../tmux/snapshot'
import type { Session } from './session'

const format: Format<Snapshot> = { version: 1, schema: terminalSize.extend({ data: z.string() }) }
const screenPath = ({ dataDir }: Installation, { id }: Session): string =>
  join(sessionDir(dataDir, id), 'screen.json')

async function capture(installation: Installation, { server }: Session, pane: Pane): Promise<Snapshot> {
  return textSnapshot(await server.run(captureCommands(pane.id, installation.settings().scrollbackLines)))
}

/** Resolves once the screen and scrollback are safely on disk. */
export async function saveScreen(installation: Installation, session: Session, pane: Pane): Promise<void> {
  const screen = await capture(installation, session, pane)
  await installation.local.writeFile(screenPath(installation, session), encodeStored(screen, format))
}

export function forgetScreen(installation: Installation, session: Session): Promise<void> {
  return installation.local.remove([screenPath(installation, session)])
}

/** The last screen and scrollback of a session that is asleep or has finished. Never wakes it. */
export async function lastScreen(installation: Installation, session: Session): Promise<Snapshot> {
  // Another process may be collecting the pane, and then has saved its screen first.
  const captured = session.pane && (await capture(installation, session, session.pane).catch(() => null))
  return (
    captured ??
    loadStored(screenPath(installation, session), format).value ?? { ...session.record.size, data: '' }
  )
}
