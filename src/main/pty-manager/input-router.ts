import { setTimeout } from 'node:timers/promises'
import stripAnsi from 'strip-ansi'
import { AgentAsksError, quoteUnsent } from '../../core/agents/resume'
import { pauseBeforeEnter } from '../../core/agents/signals/input-box'
import type { Log } from '../../core/diagnostics/log'
import { isLive, type LiveSession, type Session } from '../../core/model/session'
import { KeyedQueue } from '../../core/scheduling/queues'
import type { SessionMonitor } from '../../core/sessions/monitor'
import { hasLongLine, type Sessions } from '../../core/sessions/sessions'
import { isHostAway } from '../../core/tmux/errors'
import { needsOwnClient, pasteText, sendBytes } from '../../core/tmux/input'
import { messageOf } from '../../shared/errors'
import type { SessionId } from '../../shared/session'
import { isTerminalReport } from '../../shared/terminal-reports'

const CTRL_C = '\x03'

/** A user who has not looked up yet would answer a dialog with the rest of their sentence. */
const TYPING_PAUSE_MS = 1000

type Delivery = (session: LiveSession) => Promise<unknown>

/** A wake that could not take keys, and the text that was typed for it. */
export class UnsentError extends Error {
  constructor(
    cause: unknown,
    readonly text: string,
  ) {
    super(messageOf(cause) + quoteUnsent(text), { cause })
  }
}

/** What keys would have left in an input box. */
function textOf(keys: string): string {
  const letters: string[] = []
  for (const key of stripAnsi(keys.replace(/\x1bO./g, '')).replace(/\r\n?/g, '\n')) {
    if (key === '\x7f') letters.pop()
    else if (/[\t\n\P{Cc}]/u.test(key)) letters.push(key)
  }
  return letters.join('').trimEnd()
}

/** Delivers keys in order. Those typed while a session sleeps or wakes are held until it can take them. */
export class InputRouter {
  private readonly queue = new KeyedQueue()
  private readonly typedAt = new Map<SessionId, number>()
  /** Keys that wait for their turn. A wake that fails hands them back: what is there now is not what they were meant for. */
  private readonly held = new Map<SessionId, Set<{ text: string }>>()

  /** The keys handed back since the last that were delivered. A user may type on, and each key fails by itself. */
  private readonly unsent = new Map<SessionId, string>()
  /** What was typed into each paused session. */
  private readonly untilResumed = new Map<SessionId, Delivery[]>()
  private readonly monitor: SessionMonitor

  constructor(
    private readonly sessions: Sessions,
    private readonly log: Log,
  ) {
    this.monitor = sessions.monitor
    this.monitor.on('changed', ({ updated, removed }) => {
      for (const id of removed)
        for (const map of [this.typedAt, this.held, this.unsent, this.untilResumed]) map.delete(id)
      for (const { id, paused } of updated) if (!paused) void this.deliverHeld(id)
    })
  }

  lastTypedAt(id: SessionId): number | null {
    return this.typedAt.get(id) ?? null
  }

  async write(id: SessionId, text: string): Promise<void> {
    if (isTerminalReport(text)) return this.report(id, Buffer.from(text))
    // Both are queued at once, so that no later key comes between the resume and its Ctrl-C.
    await Promise.all([
      text.startsWith(CTRL_C) && this.isPaused(id) && this.queue.run(id, () => this.resumeToInterrupt(id)),
      this.type(id, (session) => this.sessions.typeKeys(session, text), text, needsOwnClient(text)),
    ])
  }

  /** Rejects if the program reads whole lines, and the terminal would cut one of these short. */
  async paste(id: SessionId, text: string): Promise<void> {
    const isLong = hasLongLine(this.monitor.require(id), text)
    const delivery: Delivery = async (session) => {
      if (isLong) await this.sessions.requireLinesFit(session, text)
      await session.server.run(pasteText(session.pane.id, text))
    }
    await this.type(id, delivery, text, isLong)
  }

  /** Wakes nothing, and does not count as activity. */
  async report(id: SessionId, bytes: Uint8Array): Promise<void> {
    const session = this.monitor.require(id)
    if (isLive(session) && !this.isPaused(id)) await session.server.run(sendBytes(session.pane.id, bytes))
  }

  /** Runs work that changes what is in the pane. Keys wait for it. */
  holdingKeys<T>(id: SessionId, work: () => Promise<T>): Promise<T> {
    return this.queue.run(id, work)
  }

  /** Resolves once the session can take keys, or its agent has opened a dialog. */
  wake(id: SessionId): Promise<void> {
    this.typedAt.set(id, Date.now())
    return this.queue.run(id, () => this.wakeNow(id))
  }

  /** Hands the keys that are held for paused sessions to their terminals, where they outlast this process. */
  async dispose(): Promise<void> {
    await Promise.all([...this.untilResumed.keys()].map((id) => this.deliverHeld(id)))
  }

  private isPaused(id: SessionId): boolean {
    return this.monitor.require(id).summary.paused
  }

  /** A terminal drops the input that is waiting when Ctrl-C comes, and so does this. */
  private resumeToInterrupt(id: SessionId): Promise<void> {
    this.untilResumed.delete(id)
    return this.sessions.resume(id, 'you pressed Ctrl-C')
  }

  private async deliverHeld(id: SessionId): Promise<void> {
    const deliveries = this.untilResumed.get(id)
    if (!deliveries) return
    this.untilResumed.delete(id)
    const inOrder = async (): Promise<void> => {
      // The pause may have ended with the session, and the keys were not meant for its next shell.
      for (const delivery of deliveries) if (this.isReady(id)) await this.deliver(id, delivery)
    }
    await this.queue.run(id, inOrder).catch(this.log.warn)
  }

  private async wakeNow(id: SessionId): Promise<void> {
    try {
      await this.sessions.send(id, '')
    } catch (error) {
      const isAsking = error instanceof AgentAsksError
      if (isAsking) await this.untilTypingPauses(id)
      const held = [...(this.held.get(id) ?? [])]
      this.held.delete(id)
      // What was meant for a host that is away may be the password that it was asking for.
      if (isHostAway(error)) throw error
      const keys = (this.unsent.get(id) ?? '') + held.map(({ text }) => text).join('')
      this.unsent.set(id, keys)
      if (!isAsking || held.length > 0) throw new UnsentError(error, textOf(keys))
    }
  }

  private async untilTypingPauses(id: SessionId): Promise<void> {
    for (let last; last !== this.lastTypedAt(id); await setTimeout(TYPING_PAUSE_MS))
      last = this.lastTypedAt(id)
  }

  /** A live session is asleep while its on-demand server is. Ctrl-C leaves that stopped, and any other key starts it. */
  private isReady(id: SessionId, keys = ''): boolean {
    const session = this.monitor.require(id)
    const { state } = session.summary
    return isLive(session) && state !== 'hibernated' && (state !== 'asleep' || keys === '\x03')
  }

  private async deliver(id: SessionId, delivery: Delivery): Promise<void> {
    const session = this.monitor.require(id)
    this.unsent.delete(id)
    if (isLive(session)) await delivery(session)
  }

  /** The pane may have gone unnoticed: another process has put it to sleep, or its server has died. */
  private async deliverAgain(aimedAt: Session, delivery: Delivery, error: unknown): Promise<void> {
    const { id, record } = aimedAt
    const session = (await this.monitor.current(record.host)).find((each) => each.id === id)
    if (!session) throw error
    const { pane, outage, ended } = session
    // A pane that may still be there may also have had the keys.
    if (outage || pane?.pid === aimedAt.pane?.pid) throw error
    if (ended) return
    await this.wakeNow(id)
    await this.deliver(id, delivery)
  }

  /** Later keys must wait for a delivery that `takesSteps`, or they would overtake it. */
  private async type(id: SessionId, delivery: Delivery, text: string, takesSteps: boolean): Promise<void> {
    this.typedAt.set(id, Date.now())
    const inTurn = (work: () => Promise<void>): Promise<void> => {
      const [keys, held] = [{ text }, this.held.get(id) ?? new Set<{ text: string }>()]
      this.held.set(id, held.add(keys))
      return this.queue.run(id, async () => {
        try {
          if (!this.monitor.require(id).ended && this.held.get(id) === held) await work()
        } finally {
          held.delete(keys)
        }
      })
    }

    const known = this.monitor.require(id)
    if (
      !takesSteps &&
      !this.queue.isBusy(id) &&
      this.isReady(id, text) &&
      !this.isPaused(id) &&
      known.server.isAttached
    )
      return this.deliver(id, delivery).catch((error: unknown) =>
        inTurn(() => this.deliverAgain(known, delivery, error)),
      )
    return inTurn(async () => {
      if (!this.isReady(id, text)) await this.wakeNow(id)
      if (this.isPaused(id)) {
        this.untilResumed.set(id, [...(this.untilResumed.get(id) ?? []), delivery])
        return
      }
      const session = this.monitor.require(id)
      if (text === '\r' && session.agent && isLive(session)) await pauseBeforeEnter(session, session.agent)
      await this.deliver(id, delivery).catch((error: unknown) => this.deliverAgain(session, delivery, error))
    })
  }
}
