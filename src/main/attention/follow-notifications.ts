import { setImmediate } from 'node:timers/promises'
import { z } from 'zod'
import type { Log } from '../../core/diagnostics/log'
import { readNotifications, type Scan } from '../../core/output/notifications'
import { coalesce } from '../../core/scheduling/queues'
import type { Timers } from '../../core/scheduling/timers'
import type { DescribedSession } from '../../core/sessions/describe'
import type { SessionMonitor } from '../../core/sessions/monitor'
import { logUnlessAway } from '../../core/tmux/errors'
import { type HostId, LOCAL_HOST, type SessionId, TMUX_CLOCK_MS } from '../../shared/session'
import type { Duties } from '../duties/duties'
import type { AttentionList } from './attention-list'

/** Output can reach the log this long after the time that tmux gives for it. */
const LOG_LAG_MS = TMUX_CLOCK_MS + 1500
/** Of a flood, only this much is searched at each poll. Another host's bytes have to cross the network. */
const MOST_BYTES = { local: 2 * 2 ** 20, remote: 64 * 1024 }

const carriedPlaces = z.record(z.string(), z.number()).catch({})

interface Parts {
  monitor: SessionMonitor
  attention: AttentionList
  duties: Duties
  timers: Timers
  log: Log
}

/** Puts the notifications that programs print on the attention list. A silent session costs no read. */
export function followNotifications({ monitor, attention, duties, timers, log }: Parts): void {
  const startedAt = Date.now()
  const scans = new Map<SessionId, Scan & { at: number }>()
  const searches = new Map<HostId, () => Promise<void>>()
  let isTakenUp = false

  async function search(session: DescribedSession): Promise<void> {
    const { id, record, pane, ended, outage } = session
    const isOlder = record.startedAt < startedAt
    if (outage || (ended && isOlder && !scans.has(id))) return
    // What a session printed while no service ran is not news, so the search starts at the end of its log.
    const scan = scans.get(id) ?? { byte: isOlder ? Number.MAX_SAFE_INTEGER : 0, at: 0 }
    scans.set(id, scan)
    if (scan.at > Math.max(pane?.lastOutputAt ?? 0, ended?.at ?? 0) + LOG_LAG_MS) return
    const at = Date.now()
    const mostBytes = record.host === LOCAL_HOST ? MOST_BYTES.local : MOST_BYTES.remote
    const text = (await readNotifications(session, scan, mostBytes)).at(-1)
    scan.at = at
    if (text && monitor.get(id)) attention.addMessage(id, text)
    // Local files are read synchronously, and keys must not wait for every session's.
    await setImmediate()
  }

  async function searchHost(host: HostId): Promise<void> {
    for (const session of monitor.all())
      if (session.record.host === host)
        await search(session).catch(logUnlessAway(log, 'Output could not be searched for notifications'))
  }

  function searchSoon(host: HostId): void {
    if (!searches.has(host))
      searches.set(
        host,
        coalesce(() => searchHost(host)),
      )
    if (isTakenUp) timers.run(searches.get(host)!)
  }

  monitor.on('refreshed', searchSoon)
  monitor.on('changed', ({ removed }) => removed.forEach((id) => scans.delete(id)))
  duties.add('notifications', {
    isNeeded: () => false,
    takeUp(carried) {
      const places = carriedPlaces.parse(carried)
      for (const { id } of monitor.records()) if (id in places) scans.set(id, { byte: places[id]!, at: 0 })
      isTakenUp = true
      searchSoon(LOCAL_HOST)
    },
    release: () => Object.fromEntries([...scans].map(([id, { byte }]) => [id, byte])),
  })
}
