import { randomInt } from 'node:crypto'
import { resolve } from 'node:path'
import { requireInputFits } from '../../shared/limits'
import {
  DEFAULT_SIZE,
  type HostId,
  LOCAL_HOST,
  type SessionId,
  sessionId,
  type TerminalSize,
} from '../../shared/session'
import type { Environment } from '../hosts/host'
import type { Installation } from '../installation'
import { sessionDir } from '../storage/data-dir'
import type { Pane } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'
import { launchPane, resizeCommand } from './launch'
import { type SessionRecord, writeRecord } from './record'
import { requireRoomForSessions } from './room'
import type { LiveSession } from './session'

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
  request: SessionRequest & { cwd: string },
  pid: number,
  at: number,
): SessionRecord {
  return {
    id,
    host: request.host ?? LOCAL_HOST,
    name: request.name ?? null,
    command: request.command ?? null,
    runsShell: !request.command,
    cwd: request.cwd,
    size: request.size ?? DEFAULT_SIZE,
    startedAt: at,
    launchedAt: at,
    pids: [pid],
    hasCustomEnvironment: Object.keys(request.env ?? {}).length > 0,
    pinned: false,
    placed: request.placed ?? false,
    ended: null,
  }
}

async function requireFolder({ host, info }: TmuxServer, path: string): Promise<string> {
  const folder = resolve(info.home, path.replace(/^~(?=\/|$)/, '.'))
  const [found] = await host.stat([folder])
  if (found?.kind !== 'directory')
    throw new Error(`There is no folder ${folder}${host.id === LOCAL_HOST ? '' : ` on ${host.id}`}`)
  return folder
}

export async function createSession(
  installation: Installation,
  request: SessionRequest,
): Promise<LiveSession> {
  requireInputFits(request.stdin ?? '')
  await requireRoomForSessions(installation, 1)
  await installation.connect(request.host ?? LOCAL_HOST)
  const server = await installation.server(request.host ?? LOCAL_HOST)
  const { command = null, env = {}, size = DEFAULT_SIZE, stdin } = request
  const badName = Object.keys(env).find((name) => !/^[A-Za-z_]\w*$/.test(name))
  if (badName !== undefined) throw new Error(`"${badName}" is not a valid name for a variable`)
  const id = newSessionId()
  const cwd = await requireFolder(server, request.cwd ?? '~')
  const startedAt = Date.now()
  const dir = sessionDir(server.info.dataDir, id)
  try {
    const launched = await launchPane(
      installation,
      server,
      { id, command, cwd, env, size, stdin },
      async (pid) => {
        const record = newRecord(id, { ...request, cwd }, pid, startedAt)
        await writeRecord(installation, record)
        return record
      },
    )
    return { id, server, dir, ...launched, ended: null }
  } catch (error) {
    // Retention goes by records, so it would never come to a folder without one.
    await Promise.allSettled([
      server.host.remove([dir]),
      installation.local.remove([sessionDir(installation.dataDir, id)]),
    ])
    throw error
  }
}

/** Gives a tmux session on our socket a record, and an id for a name if it has another. */
export async function adoptOrphan(
  installation: Installation,
  server: TmuxServer,
  pane: Pane,
): Promise<SessionId> {
  const isOurs = sessionId.safeParse(pane.session).success
  const id = isOurs ? pane.session : newSessionId()
  const [pid] = await server.host.readFiles([resolve(sessionDir(server.info.dataDir, id), 'pid')])
  const size = { cols: pane.cols, rows: pane.rows }
  const request = {
    host: server.host.id,
    name: isOurs ? undefined : pane.session,
    cwd: pane.cwd || server.info.home,
    size,
  }
  await server.exclusively(() =>
    server.run([['rename-session', '-t', pane.id, id], resizeCommand(pane.window, size)]),
  )
  // Nothing is known of its environment, so it is never put to sleep.
  const record = {
    ...newRecord(id, request, Number(pid) || pane.pid, Date.now()),
    hasCustomEnvironment: true,
  }
  await writeRecord(installation, { ...record, placed: true })
  return id
}
