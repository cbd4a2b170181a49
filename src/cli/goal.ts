import type { Cursors } from '../core/output/cursor'
import type { Goal } from '../core/sessions/wait'
import type { SessionId } from '../shared/session'

export const GOALS = ['exit', 'input', 'quiet', 'pattern'] as const

export interface GoalArguments {
  for: (typeof GOALS)[number]
  pattern?: string
  since?: string
  quietMs?: number
}

/** A pattern is looked for in what came after `since`, else in what this client has not read. */
export function goalOf(id: SessionId, cursors: Cursors, given: GoalArguments): Goal {
  const { pattern, since, quietMs } = given
  if (given.for === 'pattern') {
    if (pattern === undefined)
      throw new Error('Waiting for a pattern needs the pattern: a regular expression')
    return { for: 'pattern', pattern, since: since ?? cursors.get(id) }
  }
  if (pattern !== undefined) throw new Error(`A pattern has no use when waiting for ${given.for}`)
  return given.for === 'quiet' ? { for: 'quiet', quietMs } : { for: given.for }
}
