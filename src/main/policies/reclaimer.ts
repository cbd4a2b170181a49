import type { Reclaiming, Sessions } from '../../core/sessions/sessions'
import { messageOf } from '../../shared/errors'
import { formatBytes } from '../../shared/memory'
import { type LedgerEntry, touchesOnlyViewer } from '../../shared/reclamation'
import type { SessionId } from '../../shared/session'
import type { ViewerMemory } from '../clients/client'
import type { Notify } from '../clients/clients'
import type { InputRouter } from '../pty-manager/input-router'
import type { Viewers } from '../pty-manager/viewers'
import { type Facts, isParked } from './facts'
import { mayEnd } from './memory-pressure'
import { asSentence, type SessionFacts } from './policy'
import { dueSteps, type Step } from './timers'

/** Whether a step is still right, given facts read just before it is taken. */
type Recheck = (step: Step, fresh: SessionFacts) => boolean

export const isStillDue =
  (timerScale: number, adjust = (facts: SessionFacts): SessionFacts => facts): Recheck =>
  (step, fresh) =>
    step.action === 'end'
      ? mayEnd(fresh, Date.now())
      : dueSteps([adjust(fresh)], Date.now(), timerScale).some(({ action }) => action === step.action)

interface Parts {
  sessions: Sessions
  facts: Facts
  viewers: Viewers
  input: Pick<InputRouter, 'holdingKeys'>
  notify: Notify
  /** How to stop a session's on-demand server, if it has one. */
  stopperFor: (id: SessionId, cutsConnections: boolean) => Promise<Reclaiming['stop']>
}

/** `null` if any of them cannot be measured. */
async function total(
  memories: (ViewerMemory | undefined)[],
  how: keyof ViewerMemory,
): Promise<number | null> {
  const sizes = await Promise.all(memories.map(async (memory) => (await memory?.[how]()) ?? NaN))
  const sum = sizes.reduce((bytes, size) => bytes + size, 0)
  return Number.isNaN(sum) ? null : sum
}

/** Carries out the policies' steps. Each gets a line in the ledger, with what it freed. */
export class Reclaimer {
  private isStopped = false

  constructor(private readonly parts: Parts) {}

  /** Lets the step that is under way finish, and begins no other. */
  stop(): void {
    this.isStopped = true
  }

  /** Returns an entry for each step that was tried. With no `recheck`, all are. */
  async take(steps: Step[], recheck?: Recheck): Promise<LedgerEntry[]> {
    const entries = await this.dropViewers(
      steps.filter(({ action }) => touchesOnlyViewer(action)),
      recheck,
    )
    for (const step of steps) {
      if (this.isStopped || touchesOnlyViewer(step.action)) continue
      // Those are the `PauseRunner`'s.
      if (step.action === 'pause' || step.action === 'resume') continue
      const taking =
        step.action === 'page-out'
          ? this.pageOut(step, recheck)
          : this.endProcesses(step, step.action, recheck)
      const entry = await taking.catch((error: unknown) => this.record(step, null, messageOf(error)))
      if (entry) entries.push(entry)
    }
    return entries
  }

  private record(
    { session, action, reason }: Step,
    freedBytes: number | null,
    failure: string | null = null,
  ): LedgerEntry {
    const entry = {
      at: Date.now(),
      session: session.id,
      name: session.name,
      action,
      reason,
      freedBytes,
      failure,
    }
    void this.parts.sessions.ledger.add(entry)
    return entry
  }

  /** A client's viewers share one process, so they are released together and share what it gave back. */
  private async dropViewers(planned: Step[], recheck: Recheck = () => true): Promise<LedgerEntry[]> {
    const { sessions, facts, viewers } = this.parts
    if (planned.length === 0) return []
    const holders = planned.flatMap(({ action, session }) =>
      action === 'release' ? viewers.of(session.id).filter(isParked) : [],
    )
    const memories = [...new Set(holders.map(({ client }) => client))].map(
      ({ transport }) => transport.memory,
    )
    const before = await total(memories, 'measure')

    const factsOf = facts.reader()
    const steps = planned.filter((step) => {
      const session = sessions.monitor.get(step.session.id)
      return session && recheck(step, factsOf(session))
    })
    for (const { action, session } of steps)
      for (const viewer of viewers.of(session.id).filter(isParked))
        viewers[action === 'release' ? 'release' : 'detach'](viewer)

    const released = steps.filter(({ action }) => action === 'release').length
    const after = released > 0 ? await total(memories, 'collect') : null
    const share =
      before === null || after === null ? null : Math.round(Math.max(0, before - after) / released)
    return steps.map((step) => this.record(step, step.action === 'release' ? share : 0))
  }

  /** It takes a while, and stops as soon as the step is no longer right, as when the user comes back. */
  private async pageOut(step: Step, recheck: Recheck = () => true): Promise<LedgerEntry | null> {
    const { sessions, facts } = this.parts
    const { id } = step.session
    await facts.quiet.sample([id], Date.now())
    const mayGoOn = (): boolean => {
      const session = sessions.monitor.get(id)
      if (!session || this.isStopped) return false
      return recheck(step, { ...facts.reader()(session), liveWork: step.session.liveWork })
    }
    if (!mayGoOn()) return null
    const freedBytes = await sessions.pageOut(id, mayGoOn)
    facts.quiet.notePagedOut(step.session, Date.now())
    await facts.quiet.sample([id], Date.now())
    return freedBytes === null ? null : this.record(step, freedBytes)
  }

  private async endProcesses(
    step: Step,
    action: Reclaiming['action'],
    recheck?: Recheck,
  ): Promise<LedgerEntry | null> {
    const { sessions, facts, viewers, input, notify } = this.parts
    const { id } = step.session
    let thaw = (): void => {}
    let ended: { size: string; line: string | null } | undefined
    const confirm: Reclaiming['confirm'] = async (session, memoryBytes) => {
      if (recheck && !recheck(step, { ...(await facts.fresh(session)), memoryBytes })) return false
      const size = memoryBytes === null ? 'memory' : formatBytes(memoryBytes)
      if (action === 'end') ended = { size, line: await sessions.commandInProgress(session) }
      if (action !== 'hibernate') thaw = viewers.freeze(id)
      return true
    }
    const stop = action === 'sleep' ? await this.parts.stopperFor(id, !recheck) : undefined
    const entry = await input.holdingKeys(id, () =>
      sessions.reclaim(id, { action, reason: step.reason, confirm, stop }).finally(() => thaw()),
    )
    if (entry && !entry.failure && ended)
      notify({
        tone: 'warning',
        title: `Ended “${entry.name}” to free ${ended.size}`,
        detail: `${asSentence(step.reason)} Its output is saved.`,
        offer: { kind: 'start-again', session: id, line: ended.line },
      })
    return entry
  }
}
