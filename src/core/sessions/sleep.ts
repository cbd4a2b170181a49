import { dirname } from 'node:path'
import { readAgent } from '../agents/agent'
import { agentFile } from '../agents/run-record'
import type { Installation } from '../installation'
import { terminateProcesses } from '../processes/terminate'
import { killWindows } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'
import { lastPlace, ownerOf } from './end'
import { readFolders } from './folder'
import { launchPane } from './launch'
import { updateRecord } from './record'
import { forgetScreen, lastScreen, saveScreen } from './saved-screen'
import { type LiveSession, pidOf, type Session } from './session'

/** Saves the screen and folder, and only then ends the processes. Call it inside `withSession`. */
export async function putToSleep(installation: Installation, session: LiveSession): Promise<void> {
  const { id, server, pane, record } = session
  await saveScreen(installation, session, pane)
  await updateRecord(installation, id, lastPlace(session))
  // A wake resumes from the record, so one that an earlier agent left must go.
  if (!(await readAgent(session))) await server.host.remove([agentFile(session, 'run')])
  const pid = pidOf(session)
  // Tells the wrapper to record no exit, which would make this a finished session.
  const wrapper = pane.pid === pid ? [] : [pane.pid]
  await server.host.signal(wrapper, 'SIGUSR1')
  await terminateProcesses(server.host, ownerOf(id, [pane]), {
    hangUp: record.runsShell && pid ? [pid] : [],
    spare: wrapper,
  })
  await killWindows(server, [pane])
}

async function nearestFolder({ host }: TmuxServer, path: string): Promise<string> {
  const candidates = [path]
  while (candidates.at(-1) !== dirname(candidates.at(-1)!)) candidates.push(dirname(candidates.at(-1)!))
  const found = await host.stat(candidates)
  return candidates.find((_, at) => found[at]?.kind === 'directory') ?? '/'
}

const note = (text: string): string => `\x1b[2m${text.replace(/\p{Cc}/gu, ' ')}\x1b[0m\r\n`

/**
 * Starts a shell in the session's last folder, under its old scrollback. With `command`, runs that instead.
 * Call it inside `withSession`, on a session that is not live.
 */
export async function wake(
  installation: Installation,
  session: Session,
  command: string[] | null = null,
): Promise<LiveSession> {
  const { id, server, record } = session
  const { data } = await lastScreen(installation, session)
  if (session.pane) {
    await saveScreen(installation, session, session.pane)
    await killWindows(server, [session.pane])
  }
  const { size } = lastPlace(session)
  const [lastFolder = record.cwd] = await readFolders([session])
  const cwd = await nearestFolder(server, lastFolder)
  const moved = cwd === lastFolder ? '' : note(`${lastFolder} no longer exists, so this is ${cwd}.`)
  const replay = (data && `${data}\r\n`) + moved
  const launchedAt = Date.now()
  const woken = await launchPane(installation, server, { id, command, cwd, size, env: {}, replay }, (pid) =>
    updateRecord(installation, id, {
      cwd,
      launchedAt,
      pids: [...record.pids, pid],
      runsShell: command === null,
      hasCustomEnvironment: false,
      ended: null,
    }),
  )
  await forgetScreen(installation, session)
  return { ...session, ...woken, ended: null }
}
