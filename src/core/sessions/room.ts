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
  const here = (await listSessions(installation, LOCAL_HOST)).sessions
  const elsewhere = (await readRecords(installation)).filter(({ host }) => host !== LOCAL_HOST)
  requireTerminalsFit([...here, ...elsewhere].filter(({ ended }) => !ended).length, added)
}
