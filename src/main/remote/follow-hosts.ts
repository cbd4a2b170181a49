import { hostsOf } from '../../core/sessions/every-host'
import { readRecords } from '../../core/sessions/record'
import { saveGlimpse } from '../../core/sessions/saved-screen'
import { isLive } from '../../core/sessions/session'
import { tidySessions } from '../../core/sessions/tidy'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import { logProblem } from '../app/log'
import type { Services } from '../services'
import { coalesce } from '../sessions/coalesce'
import { hostsInUse } from './hosts-in-use'

const GLIMPSE_MS = 5000
/** tmux gives the time of the last output in whole seconds, by a clock that is a little off ours. */
const CLOCK_SLACK_MS = 3000

/** Does on the host what the user did while it was away. */
async function catchUp({ installation, monitor, viewers }: Services, host: HostId): Promise<void> {
  await monitor.refresh(host)
  for (const { id, record, pane } of monitor.all().filter(isLive)) {
    const { cols, rows } = record.size
    if (record.host === host && pane && (pane.cols !== cols || pane.rows !== rows))
      await viewers.resize(id, record.size)
  }
  await tidySessions(installation, host)
}

function glimpseSaver({ installation, monitor }: Services, host: HostId): () => Promise<void> {
  let savedAt = new Map<SessionId, number>()
  return coalesce(async () => {
    const sessions = monitor
      .all()
      .flatMap((session) => (session.record.host === host && isLive(session) ? session : []))
    savedAt = new Map(sessions.map(({ id }) => [id, savedAt.get(id) ?? 0]))
    for (const session of sessions) {
      const now = Date.now()
      if (savedAt.get(session.id)! > session.pane.lastOutputAt + CLOCK_SLACK_MS) continue
      await saveGlimpse(installation, session)
      savedAt.set(session.id, now)
    }
  })
}

/** Keeps the app connected to every host that has sessions, whoever started them. Nothing waits for that. */
export function followHosts(services: Services): void {
  const { installation, connections, monitor, logins, window } = services
  const remoteHosts = new Set<HostId>()
  connections.on('added', (host, connection) => {
    if (host === LOCAL_HOST) return
    remoteHosts.add(host)
    connection.on('connected', () => void catchUp(services, host).catch(logProblem))
    const saveGlimpses = glimpseSaver(services, host)
    setInterval(() => void saveGlimpses().catch(logProblem), GLIMPSE_MS).unref()
    monitor.refresh(host).catch(logProblem)
  })

  // The first refresh comes once the user's own PATH, and so their ssh, is known.
  monitor.on('refreshed', (refreshed) => {
    if (refreshed !== LOCAL_HOST) return
    const records = readRecords(installation)
    const inUse = hostsInUse(records, Date.now())
    for (const host of hostsOf(records)) connections.get(host)
    for (const host of remoteHosts) connections.get(host).keepConnected(inUse.includes(host))
    const unseen = records.filter(({ id, host }) => host !== LOCAL_HOST && !monitor.get(id))
    for (const host of hostsOf(unseen)) monitor.refresh(host).catch(() => {})
  })

  const cancelLogins = (): void => logins.cancelAll()
  window.webContents.on('did-navigate', cancelLogins).on('render-process-gone', cancelLogins)
}
