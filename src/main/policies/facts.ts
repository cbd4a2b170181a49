import { type LiveWork, type LiveWorkFacts, readLiveWork } from '../../core/activity/live-work'
import { withDeadline } from '../../core/deadline'
import { isLive, type Session } from '../../core/sessions/session'
import type { DescribedSession } from '../../core/sessions/summary'
import { lastMarkedTyped } from '../../core/sessions/typed-at'
import { mapInSlices } from '../../core/slices'
import { LOCAL_HOST, type SessionId, TMUX_CLOCK_MS } from '../../shared/session'
import type { Services } from '../services'
import type { ParkedViewer, SessionFacts } from './policy'

const NOT_CHECKED: LiveWork = { kind: 'unmeasured', description: 'it has not been checked' }
/** A host that has stopped answering must not hold up the reclaiming of this machine's memory. */
const SLOW_HOST_MS = 3000

function parkedViewers({ monitor, viewers, presence, clock }: Services): Map<SessionId, ParkedViewer> {
  const parked = monitor.all().flatMap(({ id, record }) => {
    const state = viewers.stateOf(id)
    const leftAt = state && presence.leftAt('live', id)
    if (!leftAt) return []
    return {
      id,
      isStreaming: state === 'attached',
      parkedAt: clock.shift(leftAt),
      remote: record.host !== LOCAL_HOST,
    }
  })
  // The oldest go first, and local ones before remote ones, which are slower to get back.
  parked.sort((a, b) => Number(b.remote) - Number(a.remote) || b.parkedAt - a.parkedAt)
  let streaming = 0
  return new Map(
    parked.map(({ id, isStreaming, parkedAt }, rank) => [
      id,
      { isStreaming, parkedAt, rank, rankAmongStreaming: isStreaming ? streaming++ : streaming },
    ]),
  )
}

/** What is known without asking the host. Until `withLiveWork` has looked, every session counts as working. */
export function factsReader(services: Services): (session: DescribedSession) => SessionFacts {
  const { presence, input, installation, clock } = services
  const parked = parkedViewers(services)
  const shift = (moment: number | null): number | null => moment && clock.shift(moment)
  return ({ id, record, pane, summary, agent }) => ({
    id,
    name: summary.name,
    state: summary.state,
    remote: record.host !== LOCAL_HOST,
    settings: services.settingsOf(id),
    offScreenSince: shift(presence.leftAt('onScreen', id)),
    selected: presence.current.selected.includes(id),
    focused: presence.current.focused === id,
    parked: parked.get(id) ?? null,
    lastTypedAt: shift(Math.max(input.lastTypedAt(id) ?? 0, lastMarkedTyped(installation, id) ?? 0) || null),
    lastOutputAt: clock.shift(Math.max(record.launchedAt, (pane?.lastOutputAt ?? 0) + TMUX_CLOCK_MS)),
    agentChangedAt: shift(agent?.changedAt ?? null),
    liveWork: NOT_CHECKED,
    memoryBytes: null,
  })
}

/** The live work of those sessions that are live, read in one batch for each host. */
export async function readLiveWorkOf(
  sessions: Session[],
  overlook?: Partial<LiveWorkFacts>,
): Promise<Map<SessionId, LiveWork | null>> {
  const live = sessions.filter(isLive)
  const batches = [...new Set(live.map(({ server }) => server))].map(async (server) => {
    const batch = live.filter((session) => session.server === server)
    const reading = readLiveWork(batch, overlook)
    const found = await (server.host.id === LOCAL_HOST || batch.length === live.length
      ? reading
      : withDeadline(reading, SLOW_HOST_MS, 'The host is slow').catch(() => batch.map(() => NOT_CHECKED)))
    return batch.map(({ id }, at) => [id, found[at] ?? null] as const)
  })
  return new Map((await Promise.all(batches)).flat())
}

export async function withLiveWork(facts: SessionFacts[], sessions: Session[]): Promise<SessionFacts[]> {
  const found = await readLiveWorkOf(sessions)
  return facts.map((session) =>
    found.has(session.id) ? { ...session, liveWork: found.get(session.id) ?? null } : session,
  )
}

/** Of every session. Looking for live work reads every process, so it is done only for those that `matters` picks. */
export async function gatherFacts(
  services: Services,
  matters: (facts: SessionFacts) => boolean,
): Promise<SessionFacts[]> {
  services.clock.tick(Date.now())
  const sessions = services.monitor.all()
  const facts = await mapInSlices(sessions, factsReader(services))
  return withLiveWork(
    facts,
    sessions.filter((_, at) => matters(facts[at]!)),
  )
}

export async function withSizes({ memory }: Services, facts: SessionFacts[]): Promise<SessionFacts[]> {
  const sizes = await memory.measureSessions()
  return facts.map((session) => ({ ...session, memoryBytes: sizes.get(session.id) ?? null }))
}
