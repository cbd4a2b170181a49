import { randomInt } from 'node:crypto'
import { readdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { MAX_TERMINALS, requireCommandFits, requireInputFits, requireTerminalsFit } from '../../shared/limits'
import {
  DEFAULT_SIZE,
  type HostId,
  LOCAL_HOST,
  type SessionId,
  sessionId,
  type TerminalSize,
} from '../../shared/session'
import { taskAt } from '../git/task-records'
import type { Environment } from '../hosts/host'
import type { Installation } from '../installation'
import type { LiveSession, SessionRecord } from '../model/session'
import { sessionDir } from '../storage/data-dir'
import { type Pane, resizeCommand } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'
import { inheritFromCaller } from './inheritance'
import { launchPane, serverWithRoom, shellOf } from './launch'
import { listSessions } from './load'
import { addRecord, lockSession, readRecords, writeRecord } from './record'
import { pidFile } from './starting'

export interface SessionRequest {
  host?: HostId
  name?: string
  /** The program and its arguments; the user's shell if absent. */
  command?: string[]
  /** The home folder if absent. `~` and relative paths are taken from there. */
  cwd?: string
  env?: Environment
  /** What the command reads instead of the terminal, followed by end-of-file. */
  stdin?: string
  size?: TerminalSize
  placed?: boolean
}

const ID_LETTERS = 'abcdefghjkmnpqrstuvwxyz23456789'

export const newSessionId = (): SessionId =>
  `t${Array.from({ length: 7 }, () => ID_LETTERS[randomInt(ID_LETTERS.length)]).join('')}`

function newRecord(
  id: SessionId,
  server: TmuxServer,
  request: SessionRequest & { cwd: string },
): SessionRecord {
  const now = Date.now()
  return {
    id,
    host: server.host.id,
    server: server.name,
    name: request.name ?? null,
    command: request.command ?? null,
    runsShell: !request.command,
    cwd: request.cwd,
    size: request.size ?? DEFAULT_SIZE,
    startedAt: now,
    launchedAt: now,
    pids: [],
    hasCustomEnvironment: false,
    pinned: false,
    placed: request.placed ?? false,
    ended: null,
  }
}

async function requireFolder({ host, info }: TmuxServer, path: string): Promise<string> {
  const folder = resolve(info.home, path.replace(/^~(?=\/|$)/, '.'))
  // Only someone who may enter a folder can look up the `.` in it.
  const [found, inside] = await host.stat([folder, `${folder}/.`])
  const where = host.id === LOCAL_HOST ? '' : ` on ${host.id}`
  if (found?.kind !== 'directory') throw new Error(`There is no folder ${folder}${where}`)
  if (!inside) throw new Error(`You have no permission to enter ${folder}${where}`)
  return folder
}

export async function createSession(
  installation: Installation,
  request: SessionRequest,
): Promise<LiveSession> {
  requireInputFits(request.stdin ?? '')
  await installation.connect(request.host ?? LOCAL_HOST)
  const server = await serverWithRoom(installation, request.host ?? LOCAL_HOST)
  const { command = null, env = {}, size = DEFAULT_SIZE, stdin } = request
  const badName = Object.keys(env).find((name) => !/^[A-Za-z_]\w*$/.test(name))
  if (badName !== undefined) throw new Error(`"${badName}" is not a valid name for a variable`)
  const [cwd, inheritance] = await Promise.all([
    requireFolder(server, request.cwd ?? '~'),
    inheritFromCaller(server, env),
  ])
  requireCommandFits(command ?? [], { ...inheritance.inherited, ...env })
  const id = newSessionId()
  const shell = shellOf(server, installation.settings())
  const task = taskAt(installation, server.host.id, cwd)?.id
  const record = { ...newRecord(id, server, { ...request, cwd }), shell, task }
  const starting = { cwd, runsShell: record.runsShell, launchedAt: record.launchedAt }
  return lockSession(installation, id, async (locked) => {
    await addRecord(installation, { ...record, starting }, () => requireRoomForSessions(installation, 1))
    const launch = { id: locked, command, shell, cwd, size, inheritance, stdin }
    const launched = await launchPane(installation, server, launch)
    return { id, server, dir: sessionDir(server.info.dataDir, id), ...launched, ended: null }
  })
}

/** Gives a tmux session on one of our servers a record, and an id for a name if it has another. */
export async function adoptOrphan(installation: Installation, pane: Pane): Promise<SessionId> {
  const { server } = pane
  const isOurs = sessionId.safeParse(pane.session).success
  const id = isOurs ? pane.session : newSessionId()
  const [pid] = await server.host.readFiles([pidFile(sessionDir(server.info.dataDir, id))])
  const size = { cols: pane.cols, rows: pane.rows }
  const request = {
    name: isOurs ? undefined : pane.session,
    cwd: pane.cwd || server.info.home,
    size,
    placed: true,
  }
  await server.exclusively(() =>
    server.run([['rename-session', '-t', pane.id, id], resizeCommand(pane.window, size)]),
  )
  // Nothing is known of its environment, so it is never put to sleep.
  const known = { pids: [Number(pid) || pane.pid], hasCustomEnvironment: true }
  await writeRecord(installation, { ...newRecord(id, server, request), ...known })
  return id
}

/** What an exported layout keeps of a terminal. */
export type SleepingRequest = Pick<SessionRecord, 'name' | 'cwd' | 'command' | 'size'>

/** Adds sessions on this machine that start out asleep. Their commands are recorded, and not run. */
export async function createSleeping(
  installation: Installation,
  requests: SleepingRequest[],
): Promise<SessionId[]> {
  await requireRoomForSessions(installation, requests.length)
  const now = Date.now()
  const records = requests.map(({ name, cwd, command, size }): SessionRecord => ({
    id: newSessionId(),
    host: LOCAL_HOST,
    name,
    cwd,
    command,
    size,
    runsShell: command === null,
    startedAt: now,
    launchedAt: now,
    pids: [],
    hasCustomEnvironment: false,
    pinned: false,
    placed: true,
    ended: null,
  }))
  for (const record of records) await writeRecord(installation, record)
  return records.map(({ id }) => id)
}

/** Rejects if that many more sessions would pass the limit. Far from it, this reads one folder. */
async function requireRoomForSessions(installation: Installation, added: number): Promise<void> {
  if (readdirSync(join(installation.dataDir, 'sessions')).length + added <= MAX_TERMINALS) return
  // A record learns late that its command has ended. Other hosts are not waited for.
  const { sessions } = await listSessions(installation, LOCAL_HOST)
  const finished = new Set(sessions.flatMap(({ id, ended }) => (ended ? id : [])))
  const open = (await readRecords(installation)).filter(({ id, ended }) => !ended && !finished.has(id))
  requireTerminalsFit(open.length, added)
}
