import type { Installation } from '../installation'
import { restartKilledWriters } from '../output/restart-writer'
import { readRecords, type SessionRecord } from './record'
import { askEach, isListed, joinRecords } from './session'
import { type DescribedSession, describeSessions } from './summary'
import { listPanes, listPaneStamps } from '../tmux/panes'
import type { TmuxServer } from '../tmux/server'
import type { HostId, SessionId, SessionState } from '../../shared/session'

/** tmux dates output in whole seconds, and a shell writes its records just after it prints. */
const SETTLED_MS = 2000
/** A program can start to wait without printing. The longer it has been silent, the less often it is checked. */
const RECHECK = { shareOfSilence: 0.1, longestMs: 5000 }

/** Nothing moves a session out of these without printing, or changing its pane or its record. */
const STEADY: SessionState[] = ['idle', 'asleep', 'exited']

export interface Reading {
  state: SessionState
  at: number
  /** How long it had been silent then. */
  silentMs: number
}

/** Whether a session must be read again, although its pane and its record look the same. */
export function isDue({ state, at, silentMs }: Reading, now: number): boolean {
  if (silentMs < SETTLED_MS || now < at) return true
  if (STEADY.includes(state)) return false
  return now - at >= Math.min(silentMs * RECHECK.shareOfSilence, RECHECK.longestMs)
}

interface Seen {
  session: DescribedSession
  stamp: string
  reading: Reading
}

/** Describes one host's sessions again and again. Most just sit there, so only those that changed are read. */
export class HostPoll {
  private seen = new Map<SessionId, Seen>()
  /** The records of every host, from the last poll. */
  records: SessionRecord[] = []
  /** The servers that had a terminal at the last poll, other than the one for new terminals. */
  earlierServers: TmuxServer[] = []

  constructor(
    private readonly installation: Installation,
    private readonly host: HostId,
  ) {}

  /** A session that has not changed is the same object as last time. */
  async describe(): Promise<DescribedSession[]> {
    const servers = await this.installation.servers(this.host)
    const at = Date.now()
    // Records before panes, for the reason that `listSessions` gives.
    this.records = await readRecords(this.installation)
    const records = this.records.filter(({ host }) => host === this.host)
    const listings = await askEach(await servers.inUse(records), async (server) => [
      { server, stamps: await listPaneStamps(server) },
    ])
    this.earlierServers = listings.flatMap(({ server, stamps }) =>
      stamps.size > 0 && !servers.isCurrent(server) ? server : [],
    )
    const stampOf = ({ id, server }: SessionRecord): string =>
      `${listings.find((listing) => listing.server.name === server)?.stamps.get(id)} ${servers.named(server).clients.mismatch?.problem}`
    const changed = records.filter((record) => {
      const seen = this.seen.get(record.id)
      if (seen?.session.record !== record || seen.stamp !== stampOf(record)) return true
      return isDue(seen.reading, at)
    })

    const panes = await Promise.all(
      listings.map(({ server, stamps }) => {
        const withPanes = changed.flatMap(({ id }) => (stamps.has(id) ? id : []))
        return listPanes(
          server,
          withPanes.length > 0 && withPanes.length === stamps.size ? undefined : withPanes,
        )
      }),
    )
    const joined = await joinRecords(servers, changed, panes.flat())
    void restartKilledWriters(this.installation, joined)
    for (const session of await describeSessions(
      joined.filter((each, index) => isListed(each, changed[index]!)),
    )) {
      const { id, pane, record, summary } = session
      const silentMs = at - (pane?.lastOutputAt ?? record.launchedAt)
      this.seen.set(id, { session, stamp: stampOf(record), reading: { state: summary.state, at, silentMs } })
    }
    const listed = records.flatMap(({ id }) => this.seen.get(id) ?? [])
    if (this.seen.size > listed.length) this.seen = new Map(listed.map((seen) => [seen.session.id, seen]))
    return listed.map(({ session }) => session)
  }
}
