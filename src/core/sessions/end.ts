import { messageOf } from '../../shared/errors'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import { isLive, pauseOf, pidOf, type Session, type SessionRecord } from '../model/session'
import type { Owner } from '../processes/ownership'
import { terminateProcesses } from '../processes/terminate'
import { poll } from '../scheduling/poll'
import { unlessAway } from '../tmux/errors'
import { killWindows, listPanes, type Pane } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'
import { saveFolder } from './describe'
import { listSessions, readEndings, withSession } from './load'
import { readRecords, updateRecord } from './record'
import { saveScreen } from './saved-screen'
import { exitFile, settleStarts } from './starting'

const WRAPPER_REPORT_MS = 500

export const ownerOf = (id: string, panes: (Pane | null)[]): Owner => ({
  id,
  roots: panes.flatMap((pane) => (pane && !pane.dead ? pane.pid : [])),
})

/** A `tundra kill` that runs inside the session must live to finish its work. */
const ourselves = ({ host }: TmuxServer): number[] => (host.id === LOCAL_HOST ? [process.pid] : [])

/** Long enough for a program to exit on a signal. It runs meanwhile, and may be using up the last of the memory. */
const RUNAWAY_GRACE_MS = 200

/** How long the session's processes get to exit when it is ended; `undefined` for the usual time. */
export const graceFor = (session: Session): number | undefined =>
  pauseOf(session)?.by === 'pressure' ? RUNAWAY_GRACE_MS : undefined

/** Where the session was, and how large, when it stopped. */
export function lastPlace({ pane, record }: Session): Pick<SessionRecord, 'cwd' | 'size'> {
  // For a command, tmux gives the wrapper's folder.
  return {
    cwd: (record.runsShell && pane?.cwd) || record.cwd,
    size: pane ? { cols: pane.cols, rows: pane.rows } : record.size,
  }
}

/** Ends every process of the session, keeps its screen, and marks it finished. */
export function endSession(
  installation: Installation,
  id: SessionId,
  graceMs?: number,
): Promise<SessionRecord> {
  return withSession(installation, id, async (session) => {
    const { server, record, pane, dir } = session
    const pid = pidOf(session)
    const panes = await listPanes(server, id)
    await saveFolder(session).catch(installation.log.warn)
    // The wrapper stays to record the exit code. An adopted session has none.
    const wrapper = pane && pane.pid !== pid ? [pane.pid] : []
    if (record.runsShell && isLive(session)) await server.host.signal(wrapper, 'SIGUSR2')
    await terminateProcesses(server.processes, ownerOf(id, panes), {
      hangUp: record.runsShell && pid ? [pid] : [],
      spare: [...wrapper, ...ourselves(server)],
      graceMs: graceMs ?? graceFor(session),
    })
    const report =
      isLive(session) && (await poll(async () => (await readEndings(server, [dir]))[0], WRAPPER_REPORT_MS))
    // A full disk must not keep the user from ending a session.
    if (pane) await saveScreen(installation, session, pane).catch(installation.log.warn)
    const ended = session.ended ?? (report || { at: Date.now(), exitCode: null })
    try {
      // The log trimmer knows a finished session by this file. Empty, it holds no exit code.
      if (!session.ended && !report)
        await server.host.writeFile(exitFile(dir), '').catch(installation.log.warn)
      return await updateRecord(installation, id, {
        ...lastPlace(session),
        ended,
        awaitsEnd: undefined,
        paused: undefined,
      })
    } finally {
      await killWindows(panes)
    }
  })
}

/** Marks a session on an unreachable host as finished. `tidySessions` ends its processes when it can. */
export function endLater(installation: Installation, id: SessionId): Promise<SessionRecord> {
  return updateRecord(installation, id, { ended: { at: Date.now(), exitCode: null }, awaitsEnd: true })
}

/** Ends the tmux session of this name that has no record. False if there is none among `orphans`. */
export async function endOrphan(name: string, orphans: Pane[]): Promise<boolean> {
  const panes = orphans.filter(({ session }) => session === name)
  const server = panes[0]?.server
  if (!server) return false
  const owner = ownerOf(name, panes)
  await terminateProcesses(server.processes, owner, { hangUp: owner.roots, spare: ourselves(server) })
  await killWindows(panes)
  return true
}

interface Options {
  graceMs?: number
  /** The session that the caller runs in. */
  inside?: string
}

/** A failure leaves the server running, so that what is left can still be found. */
async function clearHost(
  installation: Installation,
  host: HostId,
  { graceMs, inside }: Options,
): Promise<SessionId[]> {
  const servers = await installation.servers(host)
  const running = await servers.inUse(await readRecords(installation))
  // Where no tmux can ask a server for its panes, what is left of them is found by its variables.
  for (const server of running) {
    await unlessAway(server.run([['display', '-p', '']]))
    if (server.clients.mismatch?.takesCommands === false) await server.stop()
  }
  await settleStarts(installation, host)
  const { sessions, orphans } = await listSessions(installation, host)
  // A finished session has a pane while its children run, unless they have detached themselves.
  const owners = sessions.map(({ id, pane }) => ownerOf(id, [pane]))
  const owned = await servers.processes.ownedBy(owners)
  const ids = sessions
    .filter(({ id, ended, pane }) => !ended || pane || owned.get(id)?.length)
    .map(({ id }) => id)
  await Promise.all(ids.filter((id) => id !== inside).map((id) => endSession(installation, id, graceMs)))
  for (const name of new Set(orphans.map(({ session }) => session))) await endOrphan(name, orphans)
  // Last, because ending it also signals the tmux clients that we run for the others.
  if (inside && ids.includes(inside)) await endSession(installation, inside, graceMs)
  for (const server of running) await server.stop()
  return ids
}

/** Ends every session, and our tmux servers on each host that has had one. A host that fails holds up no other. */
export async function endAllSessions(installation: Installation, options: Options): Promise<SessionId[]> {
  const remote = new Set(
    (await readRecords(installation)).flatMap(({ host }) => (host === LOCAL_HOST ? [] : host)),
  )
  const ended: SessionId[] = []
  const failures: string[] = []
  // This machine comes last, because the caller may run in one of its sessions.
  for (const host of [...remote, LOCAL_HOST]) {
    try {
      ended.push(...(await clearHost(installation, host, options)))
    } catch (error) {
      failures.push(`Sessions may be left on ${host}: ${messageOf(error)}`)
    }
  }
  if (failures.length > 0) throw new Error(failures.join('\n'))
  return ended
}
