import { isIPv6 } from 'node:net'
import { readBranches } from '../../core/git/branch'
import { HostUnreachableError } from '../../core/hosts/host'
import { isLive, mapByHost } from '../../core/model/session'
import { readListeners } from '../../core/on-demand/listeners'
import { type Endpoint, isWildcard } from '../../core/on-demand/sockets'
import type { DescribedSession } from '../../core/sessions/describe'
import type { SessionMonitor } from '../../core/sessions/monitor'
import type { TmuxServer } from '../../core/tmux/server'
import type { Handlers } from '../../shared/bridge'
import type { Caption } from '../../shared/bridge/captions'
import { LOCAL_HOST } from '../../shared/session'
import type { PortForwards } from './port-forwards'

async function captionsOn(server: TmuxServer, sessions: DescribedSession[]): Promise<Caption[]> {
  const live = sessions.flatMap((session) => (isLive(session) ? session : []))
  const folders = sessions.map(({ summary }) => summary.cwd)
  const panes = live.map(({ pane }) => pane)
  const [branches, listeners] = await Promise.all([
    readBranches(server.host, folders),
    readListeners(server.processes, panes),
  ])
  const portsOf = new Map(live.map(({ id }, at) => [id, listeners[at]!.map(({ port }) => port)]))
  return sessions.map(({ id }, at) => ({
    branch: branches[at] ?? null,
    ports: [...new Set(portsOf.get(id))].sort((a, b) => a - b),
  }))
}

/** The name by which a host reaches its own port: `localhost`, unless the server listens only on another address. */
export function nameFor(listeners: Endpoint[], port: number): string {
  const addresses = listeners.filter((listener) => listener.port === port).map(({ address }) => address)
  const [first] = addresses
  if (!first || addresses.some((address) => isWildcard(address) || ['127.0.0.1', '::1'].includes(address)))
    return 'localhost'
  return isIPv6(first) ? `[${first}]` : first
}

/** The branches and ports of sessions. They are read only when a client asks, so the watcher never reads them. */
export function captionHandlers(monitor: SessionMonitor, forwards: PortForwards): Handlers['captions'] {
  return {
    async read(ids) {
      const sessions = monitor.some(ids).filter(({ outage }) => !outage)
      const captions = await mapByHost<DescribedSession, Caption | null>(sessions, (server, own) =>
        captionsOn(server, own).catch((error: unknown) => {
          if (error instanceof HostUnreachableError) return own.map(() => null)
          throw error
        }),
      )
      return Object.fromEntries(sessions.flatMap(({ id }, at) => (captions[at] ? [[id, captions[at]]] : [])))
    },
    async portUrl(id, port) {
      const session = monitor.require(id)
      const { host } = session.record
      if (session.outage && host !== LOCAL_HOST) throw new Error(`${host} is not connected`)
      const [listeners = []] = await readListeners(
        session.server.processes,
        isLive(session) ? [session.pane] : [],
      )
      const name = nameFor(listeners, port)
      if (host === LOCAL_HOST) return `http://${name}:${port}/`
      return `http://localhost:${await forwards.open(id, host, name, port)}/`
    },
  }
}
