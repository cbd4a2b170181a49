import { type Command, InvalidArgumentError } from 'commander'
import type { SessionReader } from '../core/sessions/reader'
import type { Goal } from '../core/sessions/wait'
import type { SessionId } from '../shared/session'

export function wholeNumber(least = -Infinity, most = Infinity): (text: string) => number {
  return (text) => {
    if (/^-?\d{1,15}$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
    throw new InvalidArgumentError(
      `It must be a whole number${least === -Infinity ? '' : `, ${least} ${most === Infinity ? 'or more' : `to ${most}`}`}.`,
    )
  }
}

/** A command that can answer in JSON. */
export function reportingCommand(program: Command, name: string, description: string): Command {
  return program.command(name).description(description).option('--json', 'print one JSON value')
}

export function sessionCommand(program: Command, name: string, description: string): Command {
  return reportingCommand(program, name, description).argument('<session>', 'an id, a name or a pid')
}

export const GOALS = ['exit', 'input', 'quiet', 'pattern'] as const

export interface GoalArguments {
  for: (typeof GOALS)[number]
  pattern?: string
  since?: string
  quietMs?: number
}

/** A pattern is looked for in what came after `since`, else in what this client has not read. */
export function goalOf(id: SessionId, reader: SessionReader, given: GoalArguments): Goal {
  const { pattern, since, quietMs } = given
  if (given.for === 'pattern') {
    if (pattern === undefined)
      throw new Error('Waiting for a pattern needs the pattern: a regular expression')
    return { for: 'pattern', pattern, since: since ?? reader.cursorOf(id) }
  }
  if (pattern !== undefined) throw new Error(`A pattern has no use when waiting for ${given.for}`)
  return given.for === 'quiet' ? { for: 'quiet', quietMs } : { for: given.for }
}
