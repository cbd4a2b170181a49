import { create } from 'zustand'
import { duration } from '../../shared/duration'
import { namePorts } from '../../shared/on-demand'
import type { Outlook, ReclaimAction } from '../../shared/reclamation'
import type { SessionId } from '../../shared/session'
import type { SessionView } from '../../shared/session-view'

const COLD_BYTES = 4 * 2 ** 20
const HOT_BYTES = 2 ** 30

/** How much memory this is, from 0 to 1 on a logarithmic scale: a shell is cold and a gigabyte is hot. */
export function heatOf(bytes: number | undefined): number {
  if (!bytes || bytes <= COLD_BYTES) return 0
  return Math.min(1, Math.log(bytes / COLD_BYTES) / Math.log(HOT_BYTES / COLD_BYTES))
}

export const ACTION_WORDS: Record<ReclaimAction, { next: string; plan: string; done: string }> = {
  detach: { next: 'Detaches', plan: 'Stop streaming', done: 'Stopped streaming' },
  release: { next: 'Releases its view', plan: 'Release the view of', done: 'Released the view of' },
  hibernate: { next: 'Hibernates', plan: 'Hibernate', done: 'Hibernated' },
  sleep: { next: 'Sleeps', plan: 'Sleep', done: 'Put to sleep' },
  'page-out': { next: 'Pages out', plan: 'Page out', done: 'Paged out' },
  pause: { next: 'Pauses', plan: 'Pause', done: 'Paused' },
  resume: { next: 'Resumes', plan: 'Resume', done: 'Resumed' },
  end: { next: 'Ends', plan: 'End', done: 'Ended' },
}

const timeLeft = (at: number): string => duration(Math.max(1000, at - Date.now()))

/** For a terminal whose on-demand server is stopped: what starts it, or why nothing will. */
export function sleepingServerText({ state, onDemand }: SessionView): string | null {
  if (state !== 'asleep' || !onDemand) return null
  return onDemand.wakesOnConnection
    ? `Wakes on a connection to ${namePorts(onDemand.ports)}`
    : onDemand.problem
}

/** Why a session is awake, and what happens next. */
export function outlookText(session: SessionView | undefined, outlook: Outlook | undefined): string {
  if (session?.pauseReason) return `Paused because ${session.pauseReason}`
  if (session?.endedBecause) return `Ended because ${session.endedBecause}`
  const serverText = session && sleepingServerText(session)
  if (serverText) return serverText
  if (session?.state === 'asleep') return 'Holds no memory. Wakes when you type in it'
  if (session?.state === 'exited') return 'The command has ended'
  const decision = outlook?.decision
  if (!decision) return ''
  if (decision.kind === 'keep') return `Kept: ${decision.reason}`
  return `${ACTION_WORDS[decision.action].next} ${decision.kind === 'later' ? `in ${timeLeft(decision.at)}` : 'in a moment'}`
}

/** Each local session's memory, as last measured. */
export const useMemory = create<{ sizes: Record<SessionId, number> }>(() => ({ sizes: {} }))
