import { messageOf } from '../../shared/errors'
import { LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Installation } from '../installation'
import { endOrphan, endSession } from './end'
import { readRecords } from './record'
import { listSessions } from './session'

/**
 * Ends every session, then the local tmux server with whatever else is on it. A remote host's server stays,
 * because a Tundra on that host shares it. `inside` is the session that the caller runs in.
 */
export async function endAllSessions(
  installation: Installation,
  { graceMs, inside }: { graceMs?: number; inside?: string },
): Promise<SessionId[]> {
  const server = await installation.server(LOCAL_HOST)
  const { sessions, orphans } = await listSessions(installation, LOCAL_HOST)
  const remote = readRecords(installation).filter(({ host, ended }) => host !== LOCAL_HOST && !ended)
  // A finished session still has a pane while its children run.
  const ids = [...sessions.filter(({ ended, pane }) => !ended || pane), ...remote].map(({ id }) => id)

  const failures: string[] = []
  const attempt = (name: string, ending: Promise<unknown>): Promise<unknown> =>
    ending.catch((error: unknown) => failures.push(`${name}: ${messageOf(error)}`))
  const end = (id: SessionId): Promise<unknown> => attempt(id, endSession(installation, id, graceMs))

  await Promise.all(ids.filter((id) => id !== inside).map(end))
  for (const name of new Set(orphans.map(({ session }) => session))) {
    const panes = orphans.filter(({ session }) => session === name)
    await attempt(name, endOrphan(server, name, panes))
  }
  // Last, because ending it also signals the tmux clients that we run for the others.
  if (inside && ids.includes(inside)) await end(inside)
  await server.exclusively(() => server.host.run(server.argv('kill-server')))
  if (failures.length > 0) throw new Error(`Some sessions could not be ended:\n${failures.join('\n')}`)
  return ids
}
