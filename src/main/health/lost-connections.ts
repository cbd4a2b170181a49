import { isLive } from '../../core/sessions/session'
import { messageOf } from '../../shared/errors'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import { logProblem } from '../app/log'
import type { Services } from '../services'

/** Once a connection is back, says whether the server was lost with it. */
export function reportLostConnections({ installation, connections, monitor, notify }: Services): void {
  async function explain(host: HostId, wereLive: SessionId[]): Promise<void> {
    const where = host === LOCAL_HOST ? '' : ` on ${host}`
    logProblem(`The connection to tmux${where} was lost, and is back`)
    if (!(await installation.server(host)).wasReplaced) return
    await monitor.refresh(host)
    // `tundra kill --all` ends the sessions before the server.
    if (wereLive.every((id) => monitor.get(id)?.ended !== null)) return
    notify({
      key: `server ${host}`,
      tone: 'error',
      title: `The tmux server${where} ended`,
      detail:
        'The programs in its terminals ended with it. Their output is kept, and each wakes when you type in it.',
    })
  }

  connections.on('added', (host, connection) => {
    let wereLive: SessionId[] | null = null
    connection.on('lost', () => {
      wereLive = monitor
        .all()
        .flatMap((session) => (session.record.host === host && isLive(session) ? session.id : []))
    })
    connection.on('failed', (error) => {
      // A remote host's terminals show its outage themselves.
      if (host !== LOCAL_HOST || !wereLive) return
      notify({ key: 'connection', tone: 'error', title: 'Reconnecting to tmux', detail: messageOf(error) })
      connection.off('connected', sayConnected).once('connected', sayConnected)
    })
    connection.on('connected', () => {
      if (wereLive) explain(host, wereLive).catch(logProblem)
      wereLive = null
    })
  })
  const sayConnected = (): void =>
    notify({ key: 'connection', tone: 'info', title: 'Connected to tmux again' })
}
