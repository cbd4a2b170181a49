import { create } from 'zustand'
import type { AttentionItem } from '../../shared/bridge/agents'
import { attempt } from '../ui/notices'
import { tundra } from './bridge'

export const useAttention = create<{ items: AttentionItem[] }>(() => ({ items: [] }))

/** Picks one of the choices in an agent's question. */
export function answerWith({ id, dialog }: AttentionItem, choice: number): void {
  if (dialog) attempt('The answer was not sent', () => tundra.agents.answer(id, dialog, choice))
}
