import { readdirSync, renameSync, statSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { MAX_TERMINALS } from '../../shared/limits'
import type { OnDemandMark } from '../../shared/on-demand'
import { type SessionId, sessionId } from '../../shared/session'
import type { Installation } from '../installation'
import { type LockedId, recordSchema, type SessionRecord } from '../model/session'
import { mapInSlices } from '../scheduling/slices'
import { cacheKind } from '../storage/caches'
import { sessionDir } from '../storage/data-dir'
import { parseJsonQuickly } from '../storage/files'
import type { Format } from '../storage/stored-file'

const format: Format<SessionRecord> = { version: 2, schema: recordSchema, parse: parseJsonQuickly }
/**
 * The first release knows one server, and would wake a twin of a session on any other. It leaves a record of
 * version 2 alone, and may go on using the rest.
 */
const formatOf = ({ server }: SessionRecord): Format<SessionRecord> => ({
  ...format,
  version: server ? 2 : 1,
})
const recordPath = (dataDir: string, id: SessionId): string => join(sessionDir(dataDir, id), 'record.json')

/** The app lists every record each second, and they rarely change. Finished sessions have records too. */
const cachedRecords = cacheKind<{ stamp: string; record: SessionRecord | null }>(5 * MAX_TERMINALS)

export function readRecord({ dataDir, files, caches }: Installation, id: SessionId): SessionRecord | null {
  if (!sessionId.safeParse(id).success) return null
  const cache = caches.of(cachedRecords)
  const path = recordPath(dataDir, id)
  const stats = statSync(path, { throwIfNoEntry: false })
  const stamp = `${stats?.ino}:${stats?.mtimeMs}:${stats?.size}`
  if (!stats) cache.delete(path)
  else if (cache.get(path)?.stamp !== stamp)
    cache.set(path, { stamp, record: files.load(path, format).value })
  return cache.get(path)?.record ?? null
}

export function requireRecord(installation: Installation, id: SessionId): SessionRecord {
  const record = readRecord(installation, id)
  if (!record) throw new Error(`No session has the id ${id}`)
  return record
}

/** Oldest first. */
export async function readRecords(installation: Installation): Promise<SessionRecord[]> {
  const ids = readdirSync(join(installation.dataDir, 'sessions'))
  const records = await mapInSlices(ids, (id) => readRecord(installation, id))
  return records.filter((record) => record !== null).sort((a, b) => a.startedAt - b.startedAt)
}

/** Where the folders of new sessions are made. */
export const newSessionsDir = (dataDir: string): string => join(dataDir, 'new-sessions')

/** Gives a new session its folder, which appears with the record already in it. `admit` may refuse. */
export async function addRecord(
  { dataDir, files, local, log }: Installation,
  record: SessionRecord,
  admit: () => Promise<void>,
): Promise<void> {
  const folder = join(newSessionsDir(dataDir), record.id)
  try {
    await local.makeFolder(folder)
    await files.save(join(folder, 'record.json'), record, formatOf(record))
    await local.withLock('new-session', async () => {
      await admit()
      renameSync(folder, sessionDir(dataDir, record.id))
    })
  } catch (error) {
    await local.remove([folder]).catch(log.warn)
    throw error
  }
}

export function writeRecord({ dataDir, files }: Installation, record: SessionRecord): Promise<void> {
  return files.save(recordPath(dataDir, record.id), record, formatOf(record))
}

/** Whoever starts, types into or ends a session holds this lock, so that a key cannot race a sleep. */
export function lockSession<T>(
  { local }: Installation,
  id: SessionId,
  work: (id: LockedId) => Promise<T>,
): Promise<T> {
  return local.withLock(id, () => work(id as LockedId))
}

/** Has a lock of its own, so that a rename never waits for a session to end or wake. */
export function updateRecord(
  installation: Installation,
  id: SessionId,
  change: Partial<SessionRecord> | ((record: SessionRecord) => SessionRecord),
): Promise<SessionRecord> {
  return installation.local.withLock(`${id}.record`, async () => {
    const record = requireRecord(installation, id)
    const updated = typeof change === 'function' ? change(record) : { ...record, ...change }
    await writeRecord(installation, updated)
    return updated
  })
}

/** Does nothing to a session that has been unmarked meanwhile. */
export async function changeMark(
  installation: Installation,
  id: SessionId,
  change: Partial<OnDemandMark>,
): Promise<void> {
  await updateRecord(installation, id, (record) => ({
    ...record,
    onDemand: record.onDemand && { ...record.onDemand, ...change },
  }))
}

export async function deleteSessionFiles(
  installation: Installation,
  { id, host }: SessionRecord,
): Promise<void> {
  const server = await installation.servers(host)
  await server.host.remove([sessionDir(server.info.dataDir, id)])
  await installation.local.remove([sessionDir(installation.dataDir, id)])
  installation.caches.of(cachedRecords).delete(recordPath(installation.dataDir, id))
}

/** An empty file, whose time tells the app's policies about input that came from another process. */
const markOf = ({ dataDir }: Installation, id: SessionId): string => join(sessionDir(dataDir, id), 'typed')

/** A full disk must not stop input. */
export const markTyped = (installation: Installation, id: SessionId): Promise<void> =>
  writeFile(markOf(installation, id), '', { mode: 0o600 }).catch(installation.log.warn)

export const lastMarkedTyped = (installation: Installation, id: SessionId): number | null =>
  statSync(markOf(installation, id), { throwIfNoEntry: false })?.mtimeMs ?? null
