import { join } from 'node:path'
import type { HostId, SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import type { LockedId, SessionRecord } from '../model/session'
import { poll } from '../scheduling/poll'
import { sessionDir } from '../storage/data-dir'
import { killWindows, listPanes } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'
import type { TmuxServers } from '../tmux/servers'
import {
  deleteSessionFiles,
  lockSession,
  readRecord,
  readRecords,
  requireRecord,
  updateRecord,
} from './record'

// Whoever starts or wakes a session can be killed at any step. So it first notes the start in the record, then
// gives tmux one command line, after which the pane's wrapper does the rest by itself. Readers see through a
// record that is still `starting`, and the next holder of the session's lock completes or undoes it.

const START_TIMEOUT_MS = 15_000
/** A start that takes longer than this is worth the cost of asking tmux whether it has failed. */
const USUAL_START_MS = 300

/** The wrapper writes this file when the command starts. */
export const pidFile = (dir: string): string => join(dir, 'pid')
/** The wrapper writes the exit code in this file when the command ends. */
export const exitFile = (dir: string): string => join(dir, 'exit')
/** The screen of a session that has no pane, in its folder on this machine. */
export const screenFile = (dir: string): string => join(dir, 'screen.json')

/** A session that is being created has never run, and nobody has been told of it. */
export const isBeingCreated = ({ starting, pids }: SessionRecord): boolean =>
  Boolean(starting) && pids.length === 0

function started(record: SessionRecord, pid: number): SessionRecord {
  const { starting, pids } = record
  return {
    ...record,
    ...starting,
    starting: undefined,
    pids: [...pids, pid],
    ended: null,
    paused: undefined,
    endedBecause: undefined,
    hasCustomEnvironment: false,
  }
}

async function readPids(
  { host, info }: TmuxServer | TmuxServers,
  ids: SessionId[],
): Promise<(number | null)[]> {
  const texts = await host.readFiles(ids.map((id) => pidFile(sessionDir(info.dataDir, id))))
  return texts.map((text) => Number(text) || null)
}

/** The records as they will be once those whose command has started have been told so. */
export async function withKnownStarts(
  servers: TmuxServers,
  records: SessionRecord[],
): Promise<SessionRecord[]> {
  const ids = records.flatMap(({ id, starting }) => (starting ? id : []))
  if (ids.length === 0) return records
  const pids = await readPids(servers, ids)
  return records.map((record) => {
    const pid = pids[ids.indexOf(record.id)]
    return pid ? started(record, pid) : record
  })
}

/** Gives `null` as soon as the pane has died or gone without starting its command. */
export async function awaitPid(
  server: TmuxServer,
  id: SessionId,
  firstWaitMs = USUAL_START_MS,
): Promise<number | null> {
  const look = (ms: number): Promise<number | null> => poll(async () => (await readPids(server, [id]))[0], ms)
  const hasDied = async (): Promise<boolean> => (await listPanes(server, id)).every(({ dead }) => dead)
  const deadline = performance.now() + START_TIMEOUT_MS
  for (let pid = await look(firstWaitMs); ; pid = await look(USUAL_START_MS)) {
    if (pid) return pid
    if (performance.now() > deadline || (await hasDied())) return look(0)
  }
}

export async function completeStart(
  installation: Installation,
  id: LockedId,
  pid: number,
): Promise<SessionRecord> {
  const record = await updateRecord(installation, id, (current) => started(current, pid))
  await installation.local.remove([screenFile(sessionDir(installation.dataDir, id))])
  return record
}

/** Ends the pane, so that nothing runs that no record tells of, and leaves the session as it was before. */
export async function undoStart(installation: Installation, server: TmuxServer, id: LockedId): Promise<void> {
  const dir = sessionDir(server.info.dataDir, id)
  await killWindows(await listPanes(server, id))
  // An exit code of this attempt would make a sleeping session a finished one.
  await server.host.remove([pidFile(dir), exitFile(dir)])
  const record = requireRecord(installation, id)
  if (isBeingCreated(record)) await deleteSessionFiles(installation, record)
  else await updateRecord(installation, id, { starting: undefined })
}

/** Completes or undoes a start whose process was killed. */
export async function settleStart(installation: Installation, id: LockedId): Promise<void> {
  const record = requireRecord(installation, id)
  if (!record.starting) return
  const server = await installation.serverOf(record)
  const pid = await awaitPid(server, id, 0)
  if (pid) await completeStart(installation, id, pid)
  else await undoStart(installation, server, id)
}

/** Settles the start of every session of a host. One that another process is still starting is waited for. */
export async function settleStarts(installation: Installation, host: HostId): Promise<void> {
  for (const { id, ...record } of await readRecords(installation)) {
    if (!record.starting || record.host !== host) continue
    await lockSession(
      installation,
      id,
      async (locked) => readRecord(installation, id) && settleStart(installation, locked),
    )
  }
}
