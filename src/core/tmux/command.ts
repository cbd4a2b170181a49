/** A tmux command and its arguments, unquoted. */
export type Command = string[]

const PLAIN = /^[\w@=:,./+-][\w@%=:,./+-]*$/

/** Quotes for tmux's own parser. Arguments that tmux expands as formats must not hold users' text at all. */
function quoteArgument(argument: string): string {
  if (PLAIN.test(argument)) return argument
  if (argument.includes('\0')) throw new Error('A command or variable cannot hold a NUL character')
  const octal = (character: string): string => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`
  return `"${argument.replace(/["\\$~\x01-\x1f\x7f]/g, octal)}"`
}

/** tmux runs the commands of one line with no pane output between them, and stops at the first error. */
export function commandLine(commands: Command[]): string {
  return `${commands.map((command) => command.map(quoteArgument).join(' ')).join(' ; ')}\n`
}
