import { hostsOf, isLive, type LiveSession, type SessionRecord } from '../../core/model/session'
import { coalesce } from '../../core/scheduling/queues'
import type { Timers } from '../../core/scheduling/timers'
import type { Sessions } from '../../core/sessions/sessions'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Connections } from '../pty-manager/connections'
import type { Viewers } from '../pty-manager/viewers'

/** A host may be gone for good. After this long, we no longer connect only to end a session that was closed. */
const RETRY_FOR_CLOSED_MS = 24 * 3_600_000
const CACHE_SCREENS_MS = 5000
/** tmux gives the time of the last output in whole seconds, by a clock that is a little off ours. */
const CLOCK_SLACK_MS = 3000

interface Parts {
  sessions: Sessions
  connections: Connections
  viewers: Viewers
  timers: Timers
}

/** The hosts to stay connected to: those with a session that is unfinished, on a canvas, or still to be ended. */
export function hostsInUse(records: SessionRecord[], now: number): HostId[] {
  return hostsOf(
    records.filter(
      ({ ended, placed, awaitsEnd }) =>
        !ended || placed || (awaitsEnd && now - ended.at < RETRY_FOR_CLOSED_MS),
    ),
  )
}

const liveOn = ({ monitor }: Sessions, host: HostId): LiveSession[] =>
  monitor.all().flatMap((session) => (session.record.host === host && isLive(session) ? session : []))

/** Gives each pane the size that the user chose while its host was away. */
async function catchUp({ sessions, viewers }: Parts, host: HostId): Promise<void> {
  for (const session of await sessions.monitor.current(host)) {
    if (!isLive(session)) continue
    const { id, record, pane } = session
    if (pane.cols !== record.size.cols || pane.rows !== record.size.rows)
      await viewers.resize(id, record.size)
  }
}

/** Keeps a recent copy of each of a host's screens on this machine, to show while the host is away. */
function cacheScreens({ sessions, timers }: Parts, host: HostId): void {
  let savedAt = new Map<SessionId, number>()
  const saveChanged = coalesce(async () => {
    const live = liveOn(sessions, host)
    savedAt = new Map(live.map(({ id }) => [id, savedAt.get(id) ?? 0]))
    for (const session of live) {
      const now = Date.now()
      if (savedAt.get(session.id)! > session.pane.lastOutputAt + CLOCK_SLACK_MS) continue
      await sessions.cacheScreen(session)
      savedAt.set(session.id, now)
    }
  })
  timers.every(CACHE_SCREENS_MS, saveChanged)
}

/** Keeps the service connected to every host that has sessions, whoever started them. Nothing waits for that. */
export function followHosts(parts: Parts): void {
  const { connections, timers } = parts
  const { monitor } = parts.sessions
  const remoteHosts = new Set<HostId>()
  connections.on('added', (host, connection) => {
    if (host === LOCAL_HOST) return
    remoteHosts.add(host)
    connection.on('connected', () => timers.run(() => catchUp(parts, host)))
    cacheScreens(parts, host)
  })

  // The first refresh comes once the user's own PATH, and so their ssh, is known.
  monitor.on('refreshed', (refreshed) => {
    if (refreshed !== LOCAL_HOST) return
    const records = monitor.records()
    const inUse = hostsInUse(records, Date.now())
    for (const host of hostsOf(records)) connections.get(host)
    for (const host of remoteHosts) connections.get(host).keepConnected(inUse.includes(host))
  })
}
