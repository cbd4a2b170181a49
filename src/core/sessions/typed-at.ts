import { statSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import { sessionDir } from '../storage/data-dir'

/** An empty file, whose time tells the app's policies about input that came from another process. */
const markOf = ({ dataDir }: Installation, id: SessionId): string => join(sessionDir(dataDir, id), 'typed')

/** A full disk must not stop input. */
export const markTyped = (installation: Installation, id: SessionId): Promise<void> =>
  writeFile(markOf(installation, id), '', { mode: 0o600 }).catch(() => {})

export const lastMarkedTyped = (installation: Installation, id: SessionId): number | null =>
  statSync(markOf(installation, id), { throwIfNoEntry: false })?.mtimeMs ?? null
