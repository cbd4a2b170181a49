import { create } from 'zustand'
import { type AgentSummary, LOCAL_HOST, type SessionId } from '../../shared/session'
import type { SessionChanges, SessionView } from '../../shared/session-view'
import { tundra } from './bridge'

export const useSessions = create<{ byId: Record<SessionId, SessionView>; home: string }>(() => ({
  byId: {},
  home: '',
}))

export const sessionOf = (id: SessionId): SessionView | undefined => useSessions.getState().byId[id]
export const sessionsOf = (ids: SessionId[]): SessionView[] => ids.flatMap((id) => sessionOf(id) ?? [])

/** Those of these ids whose session passes the test. */
export const idsWhere = (ids: SessionId[], test: (session: SessionView) => boolean): SessionId[] =>
  sessionsOf(ids).flatMap((session) => (test(session) ? session.id : []))
export const useSession = (id: SessionId): SessionView | undefined => useSessions((state) => state.byId[id])

export const hasProcess = ({ state }: SessionView): boolean =>
  state !== 'asleep' && state !== 'exited' && state !== 'unknown'
export const canPause = (session: SessionView): boolean => hasProcess(session) && !session.paused
export const canWake = ({ state }: SessionView): boolean => state === 'asleep' || state === 'hibernated'

function apply({ updated, removed }: SessionChanges): void {
  const byId = {
    ...useSessions.getState().byId,
    ...Object.fromEntries(updated.map((view) => [view.id, view])),
  }
  for (const id of removed) delete byId[id]
  useSessions.setState({ byId })
}

export async function followSessions(home: string): Promise<void> {
  useSessions.setState({ home })
  tundra.sessions.onChanged(apply)
  apply({ updated: await tundra.sessions.list(), removed: [] })
}

export function shortPath(path: string): string {
  const { home } = useSessions.getState()
  return path === home || path.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path
}

/** Each tone is the name of a colour in tokens.css. */
export type Tone = 'muted' | 'working' | 'waiting' | 'sleeping' | 'failed'

/** Stroked paths on a 16 by 16 grid, so that the page and the 2D canvas draw the same icons. */
export const ICONS = {
  prompt: 'M3 4.5 6.5 8 3 11.5M8.5 12H13',
  play: 'M5 3.2v9.6L12.6 8z',
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  question: 'M5.3 5.8a2.7 2.7 0 1 1 4 2.4C8.5 8.7 8 9.1 8 10M8 13v.01',
  cursor: 'M5.5 3h5M5.5 13h5M8 3v10',
  moon: 'M13.2 9.6A5.6 5.6 0 0 1 6.4 2.8a5.6 5.6 0 1 0 6.8 6.8z',
  away: 'M13 8a5 5 0 1 1-1.5-3.5M12 1.8V5H8.8',
  check: 'M3 8.5 6.5 12 13 4.5',
  cross: 'M4 4l8 8M12 4l-8 8',
}

export interface Status {
  tone: Tone
  icon: keyof typeof ICONS
  word: string
  /** True if the program cannot go on without the user, unlike an editor or a REPL, which merely take keys. */
  isUrgent?: boolean
}

function finished({ exitCode }: SessionView): Status {
  if (exitCode === 0) return { tone: 'muted', icon: 'check', word: 'Finished' }
  return { tone: 'failed', icon: 'cross', word: exitCode === null ? 'Ended' : `Exit ${exitCode}` }
}

const AGENT_STATUSES: Partial<Record<AgentSummary['status'], Status>> = {
  working: { tone: 'working', icon: 'play', word: 'Working' },
  'needs-you': { tone: 'waiting', icon: 'question', word: 'Needs you', isUrgent: true },
  done: { tone: 'muted', icon: 'check', word: 'Done' },
}

export function statusOf(session: SessionView | undefined): Status {
  if (session?.pausedBy && !session.outage) {
    const isUrgent = session.pausedBy !== 'user'
    return { tone: isUrgent ? 'waiting' : 'sleeping', icon: 'pause', word: 'Paused', isUrgent }
  }
  if (session?.endedBecause && !session.outage) return { tone: 'failed', icon: 'cross', word: 'Ended' }
  if (session?.resumeFailed) return { tone: 'failed', icon: 'cross', word: 'Not resumed' }
  const isAwake = session?.state === 'running' || session?.state === 'waiting'
  const ofAgent = isAwake && session.agent && AGENT_STATUSES[session.agent.status]
  if (ofAgent) return ofAgent
  switch (session?.state) {
    case 'idle':
      return { tone: 'muted', icon: 'prompt', word: 'Idle' }
    case 'running':
      return { tone: 'working', icon: 'play', word: 'Running' }
    case 'waiting':
      if (session.needsAnswer) return { tone: 'waiting', icon: 'question', word: 'Waiting', isUrgent: true }
      return { tone: 'muted', icon: 'cursor', word: 'Waiting' }
    case 'hibernated':
      return { tone: 'sleeping', icon: 'moon', word: 'Hibernated' }
    case 'asleep':
      if (session.onDemand?.problem) return { tone: 'failed', icon: 'cross', word: 'Not listening' }
      return { tone: 'sleeping', icon: 'moon', word: 'Asleep' }
    case 'exited':
      return finished(session)
    case 'unknown':
      if (session.host === LOCAL_HOST && session.outage)
        return { tone: 'muted', icon: 'away', word: 'Detached' }
      return { tone: 'muted', icon: 'away', word: session.outage?.isRetrying ? 'Reconnecting' : 'Offline' }
    case undefined:
      return { tone: 'failed', icon: 'cross', word: 'Missing' }
  }
}

export const nameOf = (session: SessionView | undefined): string => session?.name ?? 'Unknown session'
