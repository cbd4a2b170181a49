import { join } from 'node:path'
import { z } from 'zod'
import type { Page } from '../../shared/output'
import type { SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import { sessionDir } from '../storage/data-dir'
import { encodeStored, type Format } from '../storage/stored-file'

/** How far one reader has read each session, as a snapshot; `null` before its first read. */
export interface Cursors {
  get(id: SessionId): string | null
  /** Reads a page from the cursor and moves it on. Two reads at once never get the same lines. */
  advance(id: SessionId, read: (cursor: string | null) => Promise<Page>): Promise<Page>
}

interface Store {
  get(id: SessionId): string | null
  set(id: SessionId, snapshot: string): unknown
}

function cursorsIn({ local }: Installation, store: Store): Cursors {
  return {
    get: (id) => store.get(id),
    advance: (id, read) =>
      local.withLock(`${id}.cursor`, async () => {
        const cursor = store.get(id)
        const page = await read(cursor)
        if (page.snapshot !== cursor) await store.set(id, page.snapshot)
        return page
      }),
  }
}

/** Cursors of this process's own. */
export function privateCursors(installation: Installation): Cursors {
  const snapshots = new Map<SessionId, string>()
  return cursorsIn(installation, {
    get: (id) => snapshots.get(id) ?? null,
    set: (id, snapshot) => snapshots.set(id, snapshot),
  })
}

const format: Format<{ snapshot: string }> = { version: 1, schema: z.object({ snapshot: z.string() }) }

/** The cursors that every run of the CLI shares. */
export function storedCursors(installation: Installation): Cursors {
  const path = (id: SessionId): string => join(sessionDir(installation.dataDir, id), 'cursor.json')
  return cursorsIn(installation, {
    get: (id) => installation.files.load(path(id), format).value?.snapshot ?? null,
    set: (id, snapshot) => installation.local.writeFile(path(id), encodeStored({ snapshot }, format)),
  })
}
