import { create } from 'zustand'
import type { SessionId } from '../../shared/session'
import type { SessionChanges, SessionView } from '../../shared/session-view'
import { tundra } from './bridge'

export const useSessions = create<{ byId: Record<SessionId, SessionView>; home: string }>(() => ({
  byId: {},
  home: '',
}))

export const sessionOf = (id: SessionId): SessionView | undefined => useSessions.getState().byId[id]
export const sessionsOf = (ids: SessionId[]): SessionView[] => ids.flatMap((id) => sessionOf(id) ?? [])
export const useSession = (id: SessionId): SessionView | undefined => useSessions((state) => state.byId[id])

export const hasProcess = ({ state }: SessionView): boolean =>
  state !== 'asleep' && state !== 'exited' && state !== 'unknown'
export const isResting = ({ state }: SessionView): boolean => state === 'asleep' || state === 'hibernated'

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
