import { create } from 'zustand'
import type { AttentionItem } from '../../shared/bridge/agents'
import type { SessionId } from '../../shared/session'
import { tundra } from '../bridge'
import { useView } from '../canvas/view-store'
import { sessionOf } from '../sessions/session-store'
import { showSession } from '../workspace/new-nodes'

export const useAttention = create<{ items: AttentionItem[] }>(() => ({ items: [] }))

export function goToItem(id: SessionId): void {
  const session = sessionOf(id)
  if (session) showSession(session)
}

/** The one after the focused terminal, so that a question can be passed over. */
export function goToNextItem(): void {
  const { items } = useAttention.getState()
  const next = items[(items.findIndex(({ id }) => id === useView.getState().focused) + 1) % items.length]
  if (next) goToItem(next.id)
}

/** Returns the function that stops following. */
export function followAttention(): () => void {
  const take = (items: AttentionItem[]): void => useAttention.setState({ items })
  const stops = [tundra.attention.onChanged(take), tundra.attention.onOpen(goToItem)]
  void tundra.attention.list().then(take)
  return () => stops.forEach((stop) => stop())
}
