import type { Session } from '../sessions/session'

const MOST_REMEMBERED = 2000

const changes = new Map<string, { signs: unknown[]; at: number }>()

/** When this process saw one of the signs change. What came before its first look is dated by the last output. */
export function lastChange({ id, pane }: Session, signs: unknown[]): number {
  const last = changes.get(id)
  if (last?.signs.every((sign, at) => sign === signs[at])) return last.at
  if (changes.size > MOST_REMEMBERED) changes.clear()
  const at = last || !pane ? Date.now() : pane.lastOutputAt
  changes.set(id, { signs, at })
  return at
}
