import { pauseBeforeEnter } from '../../core/agents/enter'
import type { Installation } from '../../core/installation'
import { KeyedQueue } from '../../core/keyed-queue'
import { sendInput } from '../../core/sessions/input'
import { isLive, type Session } from '../../core/sessions/session'
import type { Command } from '../../core/tmux/command'
import { pasteText, sendBytes, sendText } from '../../core/tmux/input'
import type { SessionId } from '../../shared/session'
import { isTerminalReport } from '../../shared/terminal-reports'
import type { SessionMonitor } from '../sessions/session-monitor'

/** Enter, Ctrl-C, Ctrl-D and Ctrl-Z start and stop programs. */
const CHANGES_PROGRAM = /[\r\n\x03\x04\x1a]/

type Delivery = (pane: string) => Command[]

/** Delivers keys in order. Those typed while a session sleeps or wakes are held until it can take them. */
export class InputRouter {
  private readonly queue = new KeyedQueue()
  private readonly typedAt = new Map<SessionId, number>()
  /** Keys held for a wake that failed are dropped: what is there now is not what they were meant for. */
  private readonly failedWakes = new Map<SessionId, number>()

  constructor(
    private readonly installation: Installation,
    private readonly monitor: SessionMonitor,
  ) {
    monitor.on('changed', ({ removed }) => {
      for (const id of removed) for (const map of [this.typedAt, this.failedWakes]) map.delete(id)
    })
  }

  lastTypedAt(id: SessionId): number | null {
    return this.typedAt.get(id) ?? null
  }

  async write(id: SessionId, text: string): Promise<void> {
    if (isTerminalReport(text)) return this.report(id, Buffer.from(text))
    await this.type(id, (pane) => sendText(pane, text), text === '\r')
    if (CHANGES_PROGRAM.test(text)) this.monitor.refreshSoon(this.monitor.require(id).record.host)
  }

  paste(id: SessionId, text: string): Promise<void> {
    return this.type(id, (pane) => pasteText(pane, text))
  }

  /** Wakes nothing, and does not count as activity. */
  async report(id: SessionId, bytes: Uint8Array): Promise<void> {
    const session = this.monitor.require(id)
    if (isLive(session)) await session.server.run(sendBytes(session.pane.id, bytes))
  }

  /** Runs work that changes what is in the pane. Keys wait for it, and the picture is fresh when it ends. */
  holdingKeys<T>(id: SessionId, work: () => Promise<T>): Promise<T> {
    const { host } = this.monitor.require(id).record
    return this.queue.run(id, () => work().finally(() => this.monitor.refresh(host)))
  }

  /** Resolves once the session can take keys. */
  wake(id: SessionId): Promise<void> {
    this.typedAt.set(id, Date.now())
    return this.queue.run(id, () => this.wakeNow(id))
  }

  private async wakeNow(id: SessionId): Promise<void> {
    try {
      await sendInput(this.installation, id, '')
    } catch (error) {
      this.failedWakes.set(id, (this.failedWakes.get(id) ?? 0) + 1)
      throw error
    } finally {
      await this.monitor.refresh(this.monitor.require(id).record.host)
    }
  }

  private isReady(id: SessionId): boolean {
    const session = this.monitor.require(id)
    return isLive(session) && session.summary.state !== 'hibernated'
  }

  private async deliver(id: SessionId, delivery: Delivery): Promise<void> {
    const session = this.monitor.require(id)
    if (isLive(session)) await session.server.run(delivery(session.pane.id))
  }

  /** The pane may have gone unnoticed: another process has put it to sleep, or its server has died. */
  private async deliverAgain(aimedAt: Session, delivery: Delivery, error: unknown): Promise<void> {
    const { id, record } = aimedAt
    await this.monitor.refresh(record.host)
    const { pane, outage, ended } = this.monitor.require(id)
    // A pane that may still be there may also have had the keys.
    if (outage || pane?.pid === aimedAt.pane?.pid) throw error
    if (ended) return
    await this.wakeNow(id)
    await this.deliver(id, delivery)
  }

  private async type(id: SessionId, delivery: Delivery, isEnter = false): Promise<void> {
    this.typedAt.set(id, Date.now())
    const failures = this.failedWakes.get(id)
    const inTurn = (work: () => Promise<void>): Promise<void> =>
      this.queue.run(id, async () => {
        if (!this.monitor.require(id).ended && this.failedWakes.get(id) === failures) await work()
      })

    const known = this.monitor.require(id)
    if (!this.queue.isBusy(id) && this.isReady(id) && known.server.isAttached)
      return this.deliver(id, delivery).catch((error: unknown) =>
        inTurn(() => this.deliverAgain(known, delivery, error)),
      )
    return inTurn(async () => {
      if (!this.isReady(id)) await this.wakeNow(id)
      const session = this.monitor.require(id)
      if (isEnter && session.agent && isLive(session)) await pauseBeforeEnter(session, session.agent)
      await this.deliver(id, delivery).catch((error: unknown) => this.deliverAgain(session, delivery, error))
    })
  }
}
