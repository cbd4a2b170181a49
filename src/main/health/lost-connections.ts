import type { Log } from '../../core/diagnostics/log'
import { isLive } from '../../core/model/session'
import type { SessionMonitor } from '../../core/sessions/monitor'
import { messageOf } from '../../shared/errors'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Notify } from '../clients/clients'
import type { Connections } from '../pty-manager/connections'
import type { StoppedWork } from './stopped-work'

interface Parts {
  connections: Connections
  monitor: SessionMonitor
  stopped: StoppedWork
  log: Log
  notify: Notify
}

/** Once a connection is back, or is given up, says whether the server was lost with it. */
export function reportLostConnections({ connections, monitor, stopped, log, notify }: Parts): void {
  async function reportLostServer(host: HostId, wereLive: SessionId[]): Promise<void> {
    const sessions = await monitor.current(host)
    // `tundra kill --all` ends the sessions before the server.
    if (sessions.every(({ id, ended }) => ended || !wereLive.includes(id))) return
    const list = await stopped.list(host)
    const effect =
      'The programs in its terminals ended with it. Their output is kept, and each wakes when you type in it.'
    notify({
      key: `server ${host}`,
      tone: 'error',
      title: `The tmux server${host === LOCAL_HOST ? '' : ` on ${host}`} ended`,
      detail: list ? `${effect}\n${list.detail}` : effect,
      offer: list?.offer,
    })
  }

  connections.on('added', (host, connection) => {
    let wereLive: SessionId[] | null = null
    connection.on('lost', () => {
      wereLive = monitor
        .all()
        .flatMap((session) => (session.server === connection.server && isLive(session) ? session.id : []))
    })
    connection.on('failed', (error) => {
      // A remote host's terminals show its outage themselves, and only the current server is started again.
      if (connection !== connections.get(LOCAL_HOST) || !wereLive) return
      notify({ key: 'connection', tone: 'error', title: 'Reconnecting to tmux', detail: messageOf(error) })
      connection.off('connected', sayConnected).once('connected', sayConnected)
    })
    connection.on('connected', () => {
      if (!wereLive) return
      log.warn(`The connection to tmux${host === LOCAL_HOST ? '' : ` on ${host}`} was lost, and is back`)
      if (connection.server?.wasReplaced) reportLostServer(host, wereLive).catch(log.warn)
      wereLive = null
    })
    connection.on('abandoned', () => {
      if (wereLive) reportLostServer(host, wereLive).catch(log.warn)
    })
  })
  const sayConnected = (): void =>
    notify({ key: 'connection', tone: 'info', title: 'Connected to tmux again' })
}
