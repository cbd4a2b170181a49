import { join } from 'node:path'
import { z } from 'zod'
import type { Page } from '../../shared/output'
import type { SessionId } from '../../shared/session'
import { readShellStatuses } from '../activity/shell-integration'
import type { Installation } from '../installation'
import { isLive, mapByHost, runtimeOf, type Session } from '../model/session'
import { hasLog, readLogEnd } from '../output/log'
import { plainLines } from '../output/plain-text'
import { type PageOptions, readPage } from '../output/read'
import { poll } from '../scheduling/poll'
import { sessionDir } from '../storage/data-dir'
import { encodeStored, type Format } from '../storage/stored-file'
import { logUnlessAway } from '../tmux/errors'
import { loadSession } from './load'
import { watchWriter } from './restart-writer'
import { lastScreen } from './saved-screen'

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

/** The pane dies once tmux has read its last output, but not while children of the command still run. */
const LAST_OUTPUT_MS = 1000

async function visibleLines(installation: Installation, session: Session): Promise<string[]> {
  if (isLive(session)) {
    const [screen = ''] = await session.server.run([['capture-pane', '-p', '-t', session.pane.id]])
    return screen.trimEnd() ? screen.trimEnd().split('\n') : []
  }
  const settled = await poll(async () => {
    const fresh = await loadSession(installation, session.id)
    return fresh.pane?.dead !== false && fresh
  }, LAST_OUTPUT_MS)
  const { data, rows } = await lastScreen(
    installation,
    settled ?? (await loadSession(installation, session.id)),
  )
  return data ? plainLines(data).slice(-rows) : []
}

/** What the terminal shows, or last showed. Its lines are numbered from the top of the screen. */
async function readScreenPage(installation: Installation, session: Session): Promise<Page> {
  const { snapshot } = await readLogEnd(session)
  const lines = await visibleLines(installation, session)
  return {
    lines,
    firstLine: 0,
    totalLines: lines.length,
    remainingLines: 0,
    evictedLines: 0,
    evictedBytes: 0,
    snapshot,
    truncated: false,
    exitCode: session.ended?.exitCode ?? null,
    runtimeMs: runtimeOf(session),
  }
}

/** What one reader, the CLI or an MCP server, keeps between its reads. */
export interface ReadingState {
  installation: Installation
  cursors: Cursors
  /** The most that the lines of one reply may take. */
  maxBytes?: number
}

export interface OutputRequest extends Pick<PageOptions, 'length'> {
  /** 0 continues from the cursor and moves it; above 0 is an absolute line; below 0 counts from the end. */
  offset?: number
  since?: string
  screen?: boolean
}

export async function isLogged(installation: Installation, session: Session): Promise<boolean> {
  return (!isLive(session) || installation.settings().outputLogEnabled) && hasLog(session)
}

/** Reads as the CLI and the MCP server do. With logging off, the screen is all there is. */
export async function readOutput(
  reader: ReadingState,
  session: Session,
  request: OutputRequest,
): Promise<Page> {
  const { installation, cursors, maxBytes } = reader
  const { offset = 0, length, since, screen = false } = request
  if ([offset !== 0, since !== undefined, screen].filter(Boolean).length > 1) {
    throw new Error('Give only one of offset, since and screen')
  }
  await watchWriter(installation, session)
  if (screen || !(await isLogged(installation, session))) return readScreenPage(installation, session)
  if (since !== undefined) return readPage(session, { since }, { length, maxBytes })
  if (offset !== 0) return readPage(session, { line: offset }, { length, maxBytes })
  return cursors.advance(session.id, (cursor) => readPage(session, { cursor }, { length, maxBytes }))
}

/** Sessions on a host that cannot be asked are left out. */
export async function lastCommands(sessions: Session[]): Promise<Record<SessionId, string>> {
  const shells = sessions.filter(({ record, outage }) => record.runsShell && !outage)
  const statuses = await mapByHost(shells, async ({ log }, own) => {
    const read = await readShellStatuses(own).catch(logUnlessAway(log, 'The last commands could not be read'))
    return read ?? own.map(() => null)
  })
  return Object.fromEntries(
    statuses.flatMap((status, at) => (status?.command ? [[shells[at]!.id, status.command]] : [])),
  )
}
