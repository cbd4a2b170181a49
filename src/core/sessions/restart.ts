import { join as shellJoin } from 'shlex'
import { HIDDEN_VALUE } from '../../shared/on-demand'
import type { SessionId } from '../../shared/session'
import { readShellStates } from '../activity/shell-integration'
import { readAgent } from '../agents/agent'
import type { Installation } from '../installation'
import { isAsleep, isLive, type Session } from '../model/session'
import { AFTER_PLACEHOLDER, isServerAsleep } from '../on-demand/placeholder'
import { treesOf } from '../processes/ownership'
import { sessionDir } from '../storage/data-dir'
import type { DescribedSession } from './describe'
import { ownerOf } from './end'
import { makeLive, sendInput } from './input'
import { withSession } from './load'
import { readRecord, updateRecord } from './record'
import { wake } from './sleep'
import { exitFile, screenFile } from './starting'

/** The exit codes of a shutdown's SIGHUP, SIGKILL and SIGTERM, which a shell or the wrapper may live to record. */
const SHUT_DOWN = [129, 137, 143]
const INTERRUPTED = 130

function wasCutShort(exitCode: number | null, { record }: Session): boolean {
  // Ending a session sends SIGINT, as the first release's sleep did. Any other was the user's own Ctrl-C.
  if (exitCode === INTERRUPTED) return !!record.ended || !record.shell
  return exitCode === null || SHUT_DOWN.includes(exitCode)
}

/** The command line that a session is running, or was when it stopped. An agent is resumed instead. */
export async function commandInProgress(session: Session): Promise<string | null> {
  const { runsShell, command } = session.record
  if (!runsShell) return command && shellJoin(command)
  if ((await readAgent(session))?.conversationId) return null
  const [shell] = await readShellStates([session])
  if (!shell || !wasCutShort(shell.exitCode, session)) return null
  const line = shell.command?.trimStart()
  if (line?.startsWith(AFTER_PLACEHOLDER)) return line.slice(AFTER_PLACEHOLDER.length)
  // Most shells do not record the line that starts an on-demand server.
  const marked = shell.commandCount > 0 ? session.record.onDemand?.command : undefined
  return shell.command ?? (marked && !marked.includes(HIDDEN_VALUE) ? marked : null)
}

export interface Interrupted {
  session: DescribedSession
  /** The command line, or the agent's program. */
  work: string
}

/**
 * The sessions that were running a command or an agent when their tmux server went, as it does at a reboot. Any
 * other way of stopping saves the screen first.
 */
export async function findInterrupted(
  { local, dataDir }: Installation,
  sessions: DescribedSession[],
): Promise<Interrupted[]> {
  const gone = sessions.filter((session) => {
    const { pane, outage, ended, record } = session
    const wasKilled = !record.ended && SHUT_DOWN.includes(ended?.exitCode ?? 0)
    return !pane && !outage && record.pids.length > 0 && !record.starting && (isAsleep(session) || wasKilled)
  })
  const screens = await local.stat(gone.map(({ id }) => screenFile(sessionDir(dataDir, id))))
  const found = gone.map(async (session, at) => {
    if (screens[at]) return []
    const { agent } = session
    // An agent that had hibernated was not running, and resumes on a key as before.
    const work = agent
      ? agent.run.phase === 'running' && agent.adapter.program
      : await commandInProgress(session)
    return work ? { session, work } : []
  })
  return (await Promise.all(found)).flat()
}

/** A second copy of a server would fight the first for its port or its files. */
async function requireNoSurvivor({ id, server: { processes }, pane }: Session): Promise<void> {
  const table = await processes.all()
  const owned = (await processes.ownedBy([ownerOf(id, [pane])], table)).get(id) ?? []
  // What the command left behind has lost its parent. The wrapper's tree is now only its own winding up.
  const wrapper = pane && !pane.dead && table.get(pane.pid)
  const windingUp = wrapper ? treesOf(table)(wrapper) : []
  const survivor = owned.find((entry) => !windingUp.includes(entry))
  if (survivor)
    throw new Error(`${survivor.name} (pid ${survivor.pid}) is still running. End the session first.`)
}

/** Runs a session's command again under its old output. A shell is given `line` to run. */
export async function startAgain(
  installation: Installation,
  id: SessionId,
  line: string | null,
): Promise<void> {
  const toType = await withSession(installation, id, async (session) => {
    if (await isServerAsleep(session)) return makeLive(installation, session).then(() => null)
    if (isLive(session)) throw new Error('It is already running')
    const { runsShell, command } = session.record
    if (!line && (await readAgent(session))) return makeLive(installation, session).then(() => null)
    const interrupted = line ?? (await commandInProgress(session))
    if (interrupted) await requireNoSurvivor(session)
    await wake(installation, session, runsShell ? null : command)
    return runsShell ? interrupted : null
  })
  if (toType) await sendInput(installation, id, `${toType}\r`)
}

/** Turns a finished session into a sleeping one, with the screen that it ended on. */
export async function reopen(installation: Installation, id: SessionId): Promise<void> {
  // One that was closed while its host was away is still running there.
  if (readRecord(installation, id)?.awaitsEnd) {
    await updateRecord(installation, id, { ended: null, placed: true, awaitsEnd: undefined })
    return
  }
  return withSession(installation, id, async ({ server, dir }) => {
    await server.host.remove([exitFile(dir)])
    await updateRecord(installation, id, { ended: null, placed: true })
  })
}
