import type { Installation } from '../../core/installation'
import { isLive, type Session, type SessionRecord } from '../../core/model/session'
import { withoutValues } from '../../core/on-demand/command-line'
import { findServer, listenersOf, type RunningServer } from '../../core/on-demand/find-server'
import { isServerAsleep } from '../../core/on-demand/placeholder'
import type { Connection } from '../../core/on-demand/sockets'
import { type Sample, takeSample, wasUsed } from '../../core/on-demand/usage'
import { coalesce } from '../../core/scheduling/queues'
import type { Timers } from '../../core/scheduling/timers'
import type { DescribedSession } from '../../core/sessions/describe'
import type { Reclaiming, Sessions } from '../../core/sessions/sessions'
import type { Handlers } from '../../shared/bridge'
import { messageOf } from '../../shared/errors'
import { onDemandNoticeKey } from '../../shared/notice'
import { type OnDemandSuggestion, type ServerPlan, portsOf } from '../../shared/on-demand'
import { LOCAL_HOST, type SessionId, TMUX_CLOCK_MS } from '../../shared/session'
import type { Settings } from '../../shared/settings'
import type { Notify } from '../clients/clients'
import type { Duty } from '../duties/duties'
import { MemoryMonitor } from '../policies/memory-monitor'
import type { ServerFacts } from '../policies/policy'
import { SleepingServers } from './sleeping-servers'

const TICK_MS = 1000
/** macOS lists a closed connection for 30 s, so none comes and goes between two looks. */
const LONGEST_BETWEEN_LOOKS_MS = 10_000
/** A server is suggested from this size, once it has had no connection and has printed nothing for this long. */
const SUGGESTED = { bytes: 100 * 2 ** 20, quietMs: 60_000 }

interface Usage {
  sample: Sample
  lastUsedAt: number
  /** It is the command that the user was shown. Any other server in the terminal is left alone. */
  isMarked: boolean
}

interface Parts {
  installation: Installation
  sessions: Sessions
  notify: Notify
  settingsOf: (id: SessionId) => Settings
  memory: Pick<MemoryMonitor, 'lastSizeOf'>
}

const planOf = ({ command, folder, listening }: RunningServer): ServerPlan => ({
  command,
  folder,
  ports: portsOf(listening.map(({ local }) => local)),
})

/** Servers on demand: marks them, follows their use for the policy, and stops them when that says so. */
export class OnDemand {
  private readonly sleeping: SleepingServers
  private readonly usage = new Map<SessionId, Usage>()
  private readonly lookedAt = new Map<SessionId, number>()

  readonly handlers: Handlers['onDemand'] = {
    preview: async (id) => planOf(await this.requireServer(id)),
    mark: (id) => this.mark(id),
    unmark: (id) => this.unmark(id),
    suggestions: () => this.suggestions(),
  }

  constructor(private readonly parts: Parts) {
    this.sleeping = new SleepingServers(parts)
  }

  /** Takes up the ports that the last service held, and lets go of them for the next. */
  duty(timers: Timers): Duty {
    const { installation, sessions } = this.parts
    // The records say all that is needed, so the ports are not left closed until tmux has been attached to.
    timers.run(async () => {
      for (const { id, onDemand } of await sessions.records())
        if (onDemand && onDemand.phase !== 'awake') this.sleeping.settleSoon(id)
    })
    timers.every(
      TICK_MS,
      coalesce(() => this.tick()),
    )
    return {
      isNeeded: () => this.sleeping.isNeeded || sessions.monitor.all().some(needsService),
      release: (hasSuccessor) =>
        this.sleeping.dispose(
          hasSuccessor ? 'successor' : installation.settings().keepWatchingAfterQuit ? 'unknown' : 'nobody',
        ),
    }
  }

  /** `shift` leaves out the time that the machine spent suspended. */
  readonly serverOf = (record: SessionRecord, shift: (moment: number) => number): ServerFacts | undefined => {
    const usage = record.onDemand && this.usage.get(record.id)
    if (!usage) return undefined
    const reasons = [
      !usage.isMarked && 'it runs another server than the one that was marked',
      record.pinned && 'it is pinned',
      usage.sample.isConnected && 'its server has an open connection',
    ]
    return {
      keptBecause: reasons.find((reason) => reason !== false) ?? null,
      lastUsedAt: shift(usage.lastUsedAt),
    }
  }

  /** What a sleep would lose, for those sessions whose marked server sleeps or would. Closing loses a running one. */
  async lossesOf(sessions: Session[], isClosing: boolean): Promise<Map<SessionId, string | null>> {
    const losses = new Map<SessionId, string | null>()
    for (const session of sessions) {
      const usage = isClosing ? undefined : await this.look(session)
      if (usage?.isMarked)
        losses.set(session.id, usage.sample.isConnected ? 'its server has an open connection' : null)
      else if (await isServerAsleep(session)) losses.set(session.id, null)
    }
    return losses
  }

  /** How to put this session to sleep; `undefined` if it has no marked server, and sleeps as any other does. */
  readonly stopperFor = async (id: SessionId, cutsConnections: boolean): Promise<Reclaiming['stop']> => {
    const { sessions } = this.parts
    if (!sessions.record(id)?.onDemand) return undefined
    const session = await sessions.describe(id)
    const usage = await this.look(session)
    if (!usage?.isMarked) return (await isServerAsleep(session)) ? async () => false : undefined
    const isUnused = (connections: Connection[]): boolean =>
      cutsConnections ||
      connections.every(({ name, isOpen }) => !isOpen && usage.sample.connections.has(name))
    return async (locked) => {
      // If it goes on running, the timer starts again, so that nothing is tried over and over.
      usage.lastUsedAt = Date.now()
      try {
        const isStopped = await this.sleeping.stopping(id, (ports) =>
          sessions.stopServer(locked, ports, isUnused),
        )
        if (isStopped) this.usage.delete(id)
        return isStopped
      } catch (error) {
        await this.giveUp(session.summary.name, id, error)
        throw error
      }
    }
  }

  private async giveUp(name: string, id: SessionId, error: unknown): Promise<void> {
    const offer = { kind: 'show-session', session: id } as const
    const title = `“${name}” no longer starts on demand`
    this.parts.notify({
      key: onDemandNoticeKey(id),
      tone: 'warning',
      title,
      detail: `${messageOf(error)}.`,
      offer,
    })
    await this.unmark(id).catch(this.parts.installation.log.warn)
  }

  private async requireServer(id: SessionId): Promise<RunningServer> {
    const session = await this.parts.sessions.describe(id)
    const found = session.agent
      ? { ok: false as const, reason: 'it runs an agent' }
      : await findServer(session)
    if (!found.ok) throw new Error(`“${session.summary.name}” cannot start on demand: ${found.reason}.`)
    return found.server
  }

  private async mark(id: SessionId): Promise<ServerPlan> {
    const { sessions } = this.parts
    const session = await sessions.describe(id)
    if (session.summary.onDemand && (await isServerAsleep(session))) return session.summary.onDemand
    const server = await this.requireServer(id)
    const [command, listeners] = [withoutValues(server.command), await listenersOf(server)]
    const { program } = session
    await sessions.setMark(id, {
      command,
      folder: server.folder,
      program,
      listeners,
      phase: 'awake',
      problem: null,
    })
    this.usage.delete(id)
    await this.look(await sessions.describe(id))
    return planOf(server)
  }

  private async unmark(id: SessionId): Promise<void> {
    this.usage.delete(id)
    await this.sleeping.settle(id, true)
    await this.parts.sessions.setMark(id, undefined)
  }

  private async suggestions(): Promise<OnDemandSuggestion[]> {
    const { sessions, memory, settingsOf } = this.parts
    const found: OnDemandSuggestion[] = []
    for (const session of sessions.monitor.all()) {
      const { id, record, pane, agent } = session
      const [memoryBytes, idleMinutes] = [memory.lastSizeOf(id) ?? 0, settingsOf(id).onDemandIdleMinutes]
      if (record.onDemand || record.pinned || record.host !== LOCAL_HOST || agent || idleMinutes === null)
        continue
      const isQuiet =
        Date.now() - (pane?.lastOutputAt ?? Infinity) > Math.min(SUGGESTED.quietMs, idleMinutes * 60_000)
      const finding = memoryBytes >= SUGGESTED.bytes && isQuiet ? await findServer(session) : null
      if (finding?.ok && finding.server.connections.length === 0)
        found.push({ id, memoryBytes, ports: planOf(finding.server).ports })
    }
    return found.sort((a, b) => b.memoryBytes - a.memoryBytes)
  }

  /** Notes whether a marked terminal's server has been used since the last look. */
  private async look(session: Session): Promise<Usage | undefined> {
    const { id } = session
    const mark = session.record.onDemand
    if (!mark) return undefined
    this.lookedAt.set(id, performance.now())
    const found = await findServer(session)
    if (!found.ok) return void this.usage.delete(id)
    const [sample, before] = [await takeSample(found.server), this.usage.get(id)]
    const lastUsedAt = before && !wasUsed(before.sample, sample) ? before.lastUsedAt : sample.at
    const isMarked =
      withoutValues(found.server.command) === mark.command && found.server.folder === mark.folder
    const usage = { sample, lastUsedAt, isMarked }
    this.usage.set(id, usage)
    const listensAgain = found.server.listening.some(({ local }) =>
      portsOf(mark.listeners).includes(local.port),
    )
    if (mark.problem !== null && listensAgain) await this.parts.sessions.changeMark(id, { problem: null })
    return usage
  }

  /** Reads nothing for a server that is asleep, or for a terminal that is not marked. */
  private async tick(): Promise<void> {
    const marked = this.parts.sessions.monitor.all().filter(({ record }) => record.onDemand)
    for (const session of marked) await this.follow(session).catch(this.parts.installation.log.warn)
  }

  private async follow(session: DescribedSession): Promise<void> {
    const { id, record, pane, summary } = session
    if (record.onDemand?.phase !== 'awake') {
      const isWaiting = summary.state === 'asleep' && isLive(session) && !record.pinned
      if (!isWaiting || !this.sleeping.isSettled(id)) await this.sleeping.settle(id)
      return
    }
    if (summary.state !== 'running' && summary.state !== 'waiting') return void this.usage.delete(id)
    const idleMs = (this.parts.settingsOf(id).onDemandIdleMinutes ?? Infinity) * 60_000
    const sinceLookMs = performance.now() - (this.lookedAt.get(id) ?? -Infinity)
    // A server that is starting usually prints something once it listens.
    const mayHaveStarted =
      !this.usage.has(id) && Date.now() - (pane?.lastOutputAt ?? 0) < sinceLookMs + TMUX_CLOCK_MS
    if (mayHaveStarted || sinceLookMs >= Math.min(LONGEST_BETWEEN_LOOKS_MS, idleMs / 4))
      await this.look(session)
  }
}

/** Its server may have to be stopped, or its ports are to be held, or the user is to be told why they cannot be. */
const needsService = (session: Session): boolean =>
  session.record.onDemand !== undefined && (session.record.onDemand.phase !== 'awake' || isLive(session))
