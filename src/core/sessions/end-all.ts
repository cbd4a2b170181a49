import { messageOf } from '../../shared/errors'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import { findOwnedProcesses } from '../processes/ownership'
import { readProcesses } from '../processes/process-table'
import { endOrphan, endSession, ownerOf } from './end'
import { readRecords } from './record'
import { listSessions } from './session'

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
  const server = await installation.server(host)
  const { sessions, orphans } = await listSessions(installation, host)
  // A finished session has a pane while its children run, unless they have detached themselves.
  const owners = sessions.map(({ id, pane }) => ownerOf(id, [pane]))
  const owned = await findOwnedProcesses(server.host, await readProcesses(server.host), owners)
  const ids = sessions
    .filter(({ id, ended, pane }) => !ended || pane || owned.get(id)?.length)
    .map(({ id }) => id)
  await Promise.all(ids.filter((id) => id !== inside).map((id) => endSession(installation, id, graceMs)))
  for (const name of new Set(orphans.map(({ session }) => session))) {
    const panes = orphans.filter(({ session }) => session === name)
    await endOrphan(server, name, panes)
  }
  // Last, because ending it also signals the tmux clients that we run for the others.
  if (inside && ids.includes(inside)) await endSession(installation, inside, graceMs)
  await server.exclusively(() => server.host.run(server.argv('kill-server')))
  return ids
}

/** Ends every session, and our tmux server on each host that has had one. A host that fails holds up no other. */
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
