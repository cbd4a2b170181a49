import { hostsOf } from '../../core/sessions/every-host'
import { isLive } from '../../core/sessions/session'
import { type HostId, LOCAL_HOST } from '../../shared/session'
import { logProblem } from '../app/log'
import type { Services } from '../services'
import { keepGlimpses } from './glimpses'
import { hostsInUse } from './hosts-in-use'

/** Does on the host what the user did while it was away. */
async function catchUp({ monitor, viewers }: Services, host: HostId): Promise<void> {
  await monitor.refresh(host)
  for (const { id, record, pane } of monitor.all().filter(isLive)) {
    const { cols, rows } = record.size
    if (record.host === host && pane && (pane.cols !== cols || pane.rows !== rows))
      await viewers.resize(id, record.size)
  }
  monitor.tidy(host)
}

/** Keeps the app connected to every host that has sessions, whoever started them. Nothing waits for that. */
export function followHosts(services: Services): void {
  const { connections, monitor, logins, window } = services
  const remoteHosts = new Set<HostId>()
  connections.on('added', (host, connection) => {
    if (host === LOCAL_HOST) return
    remoteHosts.add(host)
    connection.on('connected', () => void catchUp(services, host).catch(logProblem))
    keepGlimpses(services, host)
    monitor.refresh(host).catch(logProblem)
  })

  // The first refresh comes once the user's own PATH, and so their ssh, is known.
  monitor.on('refreshed', (refreshed) => {
    if (refreshed !== LOCAL_HOST) return
    const records = monitor.records()
    const inUse = hostsInUse(records, Date.now())
    for (const host of hostsOf(records)) connections.get(host)
    for (const host of remoteHosts) connections.get(host).keepConnected(inUse.includes(host))
    const unseen = records.filter(({ id, host }) => host !== LOCAL_HOST && !monitor.get(id))
    for (const host of hostsOf(unseen)) monitor.refresh(host).catch(() => {})
  })

  const cancelLogins = (): void => logins.cancelAll()
  window.webContents.on('did-navigate', cancelLogins).on('render-process-gone', cancelLogins)
}
