import { type Command, InvalidArgumentError } from 'commander'

export function wholeNumber(least = -Infinity): (text: string) => number {
  return (text) => {
    if (/^-?\d{1,15}$/.test(text) && Number(text) >= least) return Number(text)
    throw new InvalidArgumentError(
      `It must be a whole number${least === -Infinity ? '' : `, ${least} or more`}.`,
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
