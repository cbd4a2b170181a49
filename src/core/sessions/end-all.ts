import { messageOf } from '../../shared/errors'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import { findOwnedProcesses } from '../processes/ownership'
import { readProcesses } from '../processes/process-table'
import { unlessAway } from '../tmux/errors'
import { endOrphan, endSession, ownerOf } from './end'
import { readRecords } from './record'
import { listSessions } from './session'
import { settleStarts } from './starting'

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
  const owned = await findOwnedProcesses(servers.host, await readProcesses(servers.host), owners)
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
