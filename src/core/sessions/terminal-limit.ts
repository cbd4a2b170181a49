import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { MAX_TERMINALS, requireTerminalsFit } from '../../shared/limits'
import { LOCAL_HOST } from '../../shared/session'
import type { Installation } from '../installation'
import { readRecords } from './record'
import { listSessions } from './session'

/** Rejects if that many more sessions would pass the limit. Far from it, this reads one folder. */
export async function requireRoomForSessions(installation: Installation, added: number): Promise<void> {
  if (readdirSync(join(installation.dataDir, 'sessions')).length + added <= MAX_TERMINALS) return
  // A record learns late that its command has ended. Other hosts are not waited for.
  const { sessions } = await listSessions(installation, LOCAL_HOST)
  const finished = new Set(sessions.flatMap(({ id, ended }) => (ended ? id : [])))
  const open = (await readRecords(installation)).filter(({ id, ended }) => !ended && !finished.has(id))
  requireTerminalsFit(open.length, added)
}
