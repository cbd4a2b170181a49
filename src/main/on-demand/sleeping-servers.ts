// Holds the ports of each server that is asleep, starts it on a connection, and sees that start through.
import type { FSWatcher } from 'node:fs'
import type { Socket } from 'node:net'
import type { Installation } from '../../core/installation'
import { placeholderPid, startServer } from '../../core/on-demand/placeholder'
import { claimPorts, dropClaim, keeperPid, leaveWithKeeper } from '../../core/on-demand/port-keeper'
import { type Caller, HeldPorts, relay } from '../../core/on-demand/ports'
import { poll } from '../../core/scheduling/poll'
import { KeyedQueue } from '../../core/scheduling/queues'
import { Timers } from '../../core/scheduling/timers'
import type { Sessions } from '../../core/sessions/sessions'
import { sessionDir } from '../../core/storage/data-dir'
import { messageOf } from '../../shared/errors'
import { onDemandNoticeKey } from '../../shared/notice'
import type { OnDemandMark } from '../../shared/on-demand'
import type { SessionId } from '../../shared/session'
import type { Notify } from '../clients/clients'
import { type Trouble, untilListening } from './start-watch'

/** How long a service that is leaving goes on serving the connections that it has taken. */
const LAST_ANSWERS_MS = 8000
/** A connection that has had an answer, and then nothing for this long, is only being kept open. */
const SETTLED_MS = 300
/** How long the keeper of a handover may take to close the ports. */
const KEEPER_LEAVES_MS = 5000

interface Parts {
  installation: Installation
  sessions: Sessions
  notify: Notify
}

export class SleepingServers {
  private readonly queue = new KeyedQueue()
  private readonly timers: Timers
  private readonly held = new Map<SessionId, { ports: HeldPorts; folderWatch: FSWatcher }>()
  /** Those whose ports could not be had. They are not tried for again until the server has run. */
  private readonly givenUp = new Set<SessionId>()
  private readonly starts = new Map<SessionId, AbortController>()
  private readonly taken = new Set<Socket>()
  private isLeaving = false

  constructor(private readonly parts: Parts) {
    this.timers = new Timers(parts.installation.log.warn)
  }

  get isNeeded(): boolean {
    return this.held.size > 0 || this.taken.size > 0
  }

  /** Whether a sleeping server needs nothing until something happens to it. */
  isSettled(id: SessionId): boolean {
    return this.held.has(id) || this.givenUp.has(id)
  }

  /** Runs work that stops the server and has `ports` hold its addresses. A connection waits until that is done. */
  stopping<T>(id: SessionId, work: (ports: HeldPorts) => Promise<T>): Promise<T> {
    this.starts.get(id)?.abort()
    return this.queue.run(id, async () => work(await this.prepare(id))).finally(() => this.settleSoon(id))
  }

  settleSoon(id: SessionId): void {
    if (!this.isLeaving) this.timers.run(() => this.settle(id))
  }

  /** Brings the ports and the record into line with what is in the terminal. `mustStart` ends a sleep. */
  settle(id: SessionId, mustStart = false): Promise<void> {
    const { installation, sessions } = this.parts
    return this.queue.run(id, async () => {
      const record = sessions.record(id)
      const mark = record?.onDemand
      const isWaiting = (await placeholderPid(installation.local, this.dirOf(id))) !== null
      if (isWaiting && mark && !mustStart && !record.pinned && !this.held.get(id)?.ports.isCalled)
        return this.keepHolding(id, mark)

      const callers = await this.letGo(id)
      this.givenUp.delete(id)
      if (mark?.phase === 'stopping') await sessions.thawServer(id).catch(installation.log.warn)
      if (isWaiting || callers.length > 0 || (mark && mark.phase !== 'awake'))
        await this.start(id, mark, callers)
      if (mark && mark.phase !== 'awake') await sessions.changeMark(id, { phase: 'awake' })
    })
  }

  /**
   * Frees every port, and gives the connections that were taken a last while to be answered. `next` says who holds
   * the ports from here on: another service at once, perhaps one later, or nobody, so that the servers have to start.
   */
  async dispose(next: 'successor' | 'unknown' | 'nobody'): Promise<void> {
    const { installation } = this.parts
    this.isLeaving = true
    await this.queue.drained()
    const forEachHeld = (work: (id: SessionId, ports: HeldPorts) => unknown): Promise<unknown> =>
      Promise.all(
        [...this.held]
          .map(async ([id, { ports }]) => work(id, ports))
          .map((done) => done.catch(installation.log.warn)),
      )
    await forEachHeld((id, ports) => (next === 'nobody' || ports.isCalled) && this.settle(id, true))
    const letGoOfAll = (): Promise<unknown> =>
      forEachHeld(async (id) => {
        const callers = await this.letGo(id)
        if (callers.length > 0) await this.start(id, undefined, callers)
      })
    const sockets = new Map([...this.held].map(([id, { ports }]) => [this.dirOf(id), ports.servers]))
    await (next === 'successor' && sockets.size > 0
      ? leaveWithKeeper(installation, sockets, letGoOfAll)
      : letGoOfAll())

    const finished = this.timers.dispose()
    let last = { bytes: -1, at: 0 }
    await poll(async () => {
      const bytes = [...this.taken].reduce((sum, socket) => sum + socket.bytesRead + socket.bytesWritten, 0)
      if (bytes !== last.bytes) last = { bytes, at: performance.now() }
      const areAnswered = [...this.taken].every(({ bytesWritten }) => bytesWritten > 0)
      return this.taken.size === 0 || (areAnswered && performance.now() - last.at > SETTLED_MS)
    }, LAST_ANSWERS_MS)
    for (const start of this.starts.values()) start.abort()
    for (const socket of this.taken) socket.destroy()
    await finished
  }

  private dirOf(id: SessionId): string {
    return sessionDir(this.parts.installation.dataDir, id)
  }

  private async prepare(id: SessionId): Promise<HeldPorts> {
    const { installation } = this.parts
    const known = this.held.get(id)
    if (known) return known.ports
    const folderWatch = await claimPorts(installation, this.dirOf(id), () => this.settleSoon(id))
    const ports = new HeldPorts(() => this.settleSoon(id), installation.log.warn)
    this.held.set(id, { ports, folderWatch })
    return ports
  }

  private async keepHolding(id: SessionId, mark: OnDemandMark): Promise<void> {
    const { installation, sessions } = this.parts
    if (this.isSettled(id)) return
    const keeper = await keeperPid(installation.local, this.dirOf(id))
    try {
      const ports = await this.prepare(id)
      // The placeholder may have left before it could see that it has to wait.
      if (!(await placeholderPid(installation.local, this.dirOf(id)))) return this.settleSoon(id)
      const giveUpAt = keeper === null ? 0 : performance.now() + KEEPER_LEAVES_MS
      if (keeper !== null) await installation.local.signal([keeper], 'SIGTERM')
      await ports.hold(mark.listeners, () => performance.now() < giveUpAt)
    } catch (error) {
      if (!(await placeholderPid(installation.local, this.dirOf(id)))) return this.settleSoon(id)
      this.givenUp.add(id)
      for (const { socket } of await this.letGo(id)) socket.destroy()
      const problem = `${messageOf(error)}. Free the port, and wake the terminal.`
      return this.report(id, { title: 'will not start on a connection', problem })
    }
    if (mark.problem !== null || mark.phase !== 'asleep')
      await sessions.changeMark(id, { phase: 'asleep', problem: null })
  }

  private async letGo(id: SessionId): Promise<Caller[]> {
    const held = this.held.get(id)
    if (!held) return []
    held.folderWatch.close()
    const callers = await held.ports.release()
    this.held.delete(id)
    for (const { socket } of callers) {
      if (!socket.destroyed) this.taken.add(socket.on('close', () => this.taken.delete(socket)))
    }
    await dropClaim(this.parts.installation, this.dirOf(id))
    return callers
  }

  /** Resolves once the placeholder has gone. */
  private async start(id: SessionId, mark: OnDemandMark | undefined, callers: Caller[]): Promise<void> {
    const told = startServer(this.parts.installation.local, this.dirOf(id))
    this.timers.run(() => this.seeStartThrough(id, mark, callers, told))
    await Promise.allSettled([told])
  }

  /** A server that does not start is left as it is, with its ports free, so that nothing tries again and again. */
  private async seeStartThrough(
    id: SessionId,
    mark: OnDemandMark | undefined,
    callers: Caller[],
    told: Promise<void>,
  ): Promise<void> {
    const { installation, sessions } = this.parts
    const start = new AbortController()
    this.starts.set(id, start)
    const relayed = relay(callers, start.signal).catch(installation.log.warn)
    try {
      await told
      const called = callers.map(({ called }) => called)
      const trouble = mark && (await untilListening(sessions, id, mark, { called, relayed }, start.signal))
      if (trouble) start.abort()
      if (trouble?.problem) await this.report(id, trouble)
      await relayed
    } catch (error) {
      if (!start.signal.aborted) await this.report(id, { title: 'did not start', problem: messageOf(error) })
    } finally {
      start.abort()
      if (this.starts.get(id) === start) this.starts.delete(id)
    }
  }

  private async report(id: SessionId, { title, problem }: Trouble): Promise<void> {
    const { sessions, notify } = this.parts
    const { name } = (await sessions.describe(id)).summary
    notify({
      key: onDemandNoticeKey(id),
      tone: 'warning',
      title: `The server in “${name}” ${title}`,
      detail: problem ?? undefined,
      offer: { kind: 'show-session', session: id },
    })
    await sessions.changeMark(id, { problem })
  }
}
