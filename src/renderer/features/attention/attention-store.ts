import { create } from 'zustand'
import type { AttentionItem } from '../../../shared/bridge/agents'
import type { SessionId } from '../../../shared/session'
import { showSession } from '../../nodes/terminal/lifecycle'
import { tundra } from '../../state/bridge'
import { useView } from '../../state/selection'
import { sessionOf } from '../../state/sessions'

export const useAttention = create<{ items: AttentionItem[] }>(() => ({ items: [] }))

export function goToSession(id: SessionId): void {
  const session = sessionOf(id)
  if (session) showSession(session)
}

/** The one after the focused terminal, so that a question can be passed over. */
export function goToNextItem(): void {
  const { items } = useAttention.getState()
  const next = items[(items.findIndex(({ id }) => id === useView.getState().focused) + 1) % items.length]
  if (next) goToSession(next.id)
}

/** Returns the function that stops following. */
export function followAttention(): () => void {
  const take = (items: AttentionItem[]): void => useAttention.setState({ items })
  const stops = [tundra.attention.onChanged(take), tundra.attention.onOpen(goToSession)]
  void tundra.attention.list().then(take)
  return () => stops.forEach((stop) => stop())
}
