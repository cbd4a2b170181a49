import { dirname } from 'node:path'
import { awaitsResume, readAgent } from '../agents/agent'
import { agentFile } from '../agents/signals/records'
import type { Installation } from '../installation'
import { isLive, type LiveSession, type Locked, pidOf, type Session } from '../model/session'
import { readProcesses } from '../processes/process-table'
import { terminateProcesses } from '../processes/terminate'
import { poll } from '../scheduling/poll'
import { killWindows } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'
import { readFolders, saveFolder } from './describe'
import { graceFor, lastPlace, ownerOf } from './end'
import { holdFirstReleaseVariables, inheritAgain } from './inheritance'
import { launchPane, serverWithRoom, shellOf } from './launch'
import { loadSession } from './load'
import { resumeSession } from './pause'
import { requireRecord, updateRecord } from './record'
import { restartKilledWriters } from './restart-writer'
import { lastScreen, saveScreen } from './saved-screen'
import { exitFile, pidFile, settleStart } from './starting'

const LAUNCHER_EXIT_MS = 20_000

/** Saves the screen and folder, and only then ends the processes. */
export async function putToSleep(installation: Installation, session: Locked<LiveSession>): Promise<void> {
  const { id, server, pane, record } = session
  await restartKilledWriters(installation, [session])
  await saveScreen(installation, session, pane)
  if (!record.shell) await holdFirstReleaseVariables(installation, session)
  await Promise.all([updateRecord(installation, id, lastPlace(session)), saveFolder(session)])
  const agent = await readAgent(session)
  // A wake resumes from the record, so one that an earlier agent left must go.
  if (!agent) await server.host.remove([agentFile(session, 'run')])
  const pid = pidOf(session)
  // Tells the wrapper to record no exit, which would make this a finished session.
  const wrapper = pane.pid === pid ? [] : [pane.pid]
  await server.host.signal(wrapper, 'SIGUSR1')
  // An interrupt would make it print how to resume by hand, which would end up in the log.
  const launcher = agent && awaitsResume(agent) ? [agent.run.launcherPid] : []
  await terminateProcesses(server.processes, ownerOf(id, [pane]), {
    // A hang-up would run the user's exit traps and logout files. The history is saved after each command.
    kill: record.runsShell && pid ? [pid, ...launcher] : [],
    spare: wrapper,
    graceMs: graceFor(session),
  })
  await killWindows([pane])
}

/** The folder itself if it can be entered, else the nearest above it that can, and a note that says why. */
export async function nearestFolder(
  { host }: TmuxServer,
  path: string,
): Promise<{ cwd: string; note?: string }> {
  const candidates = [path]
  while (candidates.at(-1) !== dirname(candidates.at(-1)!)) candidates.push(dirname(candidates.at(-1)!))
  // Only someone who may enter a folder can look up the `.` in it.
  const [found, inside] = await Promise.all([
    host.stat(candidates),
    host.stat(candidates.map((folder) => `${folder}/.`)),
  ])
  const nearest = inside.findIndex(Boolean)
  const cwd = candidates[nearest] ?? '/'
  if (cwd === path) return { cwd }
  const isBarred = found[nearest - 1]?.kind === 'directory'
  return { cwd, note: `${path} ${isBarred ? 'cannot be entered' : 'no longer exists'}, so this is ${cwd}.` }
}

/** The session's own shell, unless that has been uninstalled. */
async function shellAgain(
  installation: Installation,
  { record, server }: Session,
): Promise<{ shell: string; note?: string }> {
  const usual = shellOf(server, installation.settings())
  const { shell = usual } = record
  if (shell === usual || !shell.startsWith('/') || (await server.host.stat([shell]))[0]) return { shell }
  return { shell: usual, note: `${shell} no longer exists, so this is ${usual}.` }
}

function noteOnVariables(gone: string[]): string | undefined {
  if (gone.length === 0) return undefined
  return `This terminal has the login environment again. Gone with its tmux server: ${gone.join(', ')}.`
}

const dimmed = (note = ''): string => note && `\x1b[2m${note.replace(/\p{Cc}/gu, ' ')}\x1b[0m\r\n`

/**
 * Starts the session's shell in its last folder, under its old scrollback. With `command`, runs that instead.
 * The session must not be live.
 */
export async function wake(
  installation: Installation,
  session: Locked<Session>,
  command: string[] | null = null,
): Promise<Locked<LiveSession>> {
  const { id, record, dir } = session
  if (requireRecord(installation, id).starting) {
    await settleStart(installation, id)
    const settled = await loadSession(installation, id)
    return isLive(settled) ? settled : wake(installation, settled, command)
  }
  // A detached process outlives its tmux server, and nothing else would ever continue it.
  await resumeSession(installation, session)
  const server = await serverWithRoom(installation, record.host)
  const { data } = await lastScreen(installation, session)
  if (session.pane) {
    await saveScreen(installation, session, session.pane)
    await killWindows([session.pane])
  }
  const { size } = lastPlace(session)
  const [lastFolder = record.cwd] = await readFolders([session])
  const { cwd, note: folderNote } = await nearestFolder(server, lastFolder)
  const { shell, note: shellNote } = await shellAgain(installation, session)
  const { inheritance, gone } = await inheritAgain(installation, session, {
    shell,
    isCommand: command !== null,
  })
  const replay = (data && `${data}\r\n`) + [folderNote, shellNote, noteOnVariables(gone)].map(dimmed).join('')

  await server.host.remove([pidFile(dir), exitFile(dir)])
  const starting = { cwd, runsShell: command === null, launchedAt: Date.now() }
  await updateRecord(installation, id, { server: server.name, shell, ended: session.ended, starting })
  const woken = await launchPane(installation, server, { id, command, shell, cwd, size, inheritance, replay })
  return { id, dir, server, ...woken, ended: null }
}

/** Gives up an agent that awaits its resume, so that the session is a plain shell again. */
export async function dismissAgent(session: Locked<Session>): Promise<void> {
  const agent = await readAgent(session)
  if (!agent || !awaitsResume(agent)) return
  const { host } = session.server
  if (isLive(session)) {
    const pids = [agent.run.launcherPid]
    await host.signal(pids, 'SIGINT')
    await poll(async () => (await readProcesses(host, pids)).size === 0, LAUNCHER_EXIT_MS)
  } else await saveFolder(session)
  await host.remove([agentFile(session, 'run')])
}
