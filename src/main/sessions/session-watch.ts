import type { Installation } from '../../core/installation'
import { readRecords, type SessionRecord } from '../../core/sessions/record'
import { joinRecords } from '../../core/sessions/session'
import { type DescribedSession, describeSessions } from '../../core/sessions/summary'
import { listPanes, listPaneStamps } from '../../core/tmux/panes'
import type { HostId, SessionId, SessionState } from '../../shared/session'

/** tmux dates output in whole seconds, and a shell writes its records just after it prints. */
const SETTLED_MS = 2000
/** A program can start to wait without printing. The longer it has been silent, the less often it is checked. */
const RECHECK = { shareOfSilence: 0.1, longestMs: 5000 }

/** Nothing moves a session out of these without printing, or changing its pane or its record. */
const RESTING: SessionState[] = ['idle', 'asleep', 'exited']

export interface Reading {
  state: SessionState
  at: number
  /** How long it had been silent then. */
  silentMs: number
}

/** Whether a session must be read again, although its pane and its record look the same. */
export function isDue({ state, at, silentMs }: Reading, now: number): boolean {
  if (silentMs < SETTLED_MS || now < at) return true
  if (RESTING.includes(state)) return false
  return now - at >= Math.min(silentMs * RECHECK.shareOfSilence, RECHECK.longestMs)
}

interface Seen {
  session: DescribedSession
  stamp: string | undefined
  reading: Reading
}

/** Describes one host's sessions again and again. Most just sit there, so only those that stirred are read. */
export class SessionWatch {
  private seen = new Map<SessionId, Seen>()
  /** Of every host, as last read. */
  records: SessionRecord[] = []

  constructor(
    private readonly installation: Installation,
    private readonly host: HostId,
  ) {}

  /** A session that has not changed is the same object as last time. */
  async describe(): Promise<DescribedSession[]> {
    const server = await this.installation.server(this.host)
    const at = Date.now()
    // Records before panes: a record is written after its pane, so a new session is never taken for asleep.
    this.records = await readRecords(this.installation)
    const records = this.records.filter(({ host }) => host === this.host)
    const stamps = await listPaneStamps(server)
    const stirred = records.filter((record) => {
      const seen = this.seen.get(record.id)
      if (seen?.session.record !== record || seen.stamp !== stamps.get(record.id)) return true
      return isDue(seen.reading, at)
    })

    const withPanes = stirred.flatMap(({ id }) => (stamps.has(id) ? id : []))
    const panes = await listPanes(server, withPanes.length === stamps.size ? undefined : withPanes)
    for (const session of await describeSessions(await joinRecords(server, stirred, panes))) {
      const { id, pane, record, summary } = session
      const silentMs = at - (pane?.lastOutputAt ?? record.launchedAt)
      this.seen.set(id, { session, stamp: stamps.get(id), reading: { state: summary.state, at, silentMs } })
    }
    if (this.seen.size > records.length)
      this.seen = new Map(records.map(({ id }) => [id, this.seen.get(id)!]))
    return records.map(({ id }) => this.seen.get(id)!.session)
  }
}
