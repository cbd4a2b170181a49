// The text that goes to tmux and comes back: command lines, and the rows of its replies.
import { randomBytes } from 'node:crypto'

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

/** Folder names can hold tabs and newlines, so fields and rows end in marks that no name can know. */
const MARK = randomBytes(4).toString('hex')
const FIELD_END = `|${MARK}|`
const ROW_END = `!${MARK}!`

export interface RowFormat<Name extends string> {
  /** The argument for `-F` or `display -p`. */
  text: string
  parse(reply: string): Record<Name, string>[]
}

export function rowFormat<const Name extends string>(names: readonly Name[]): RowFormat<Name> {
  const parseRow = (row: string): Record<Name, string> => {
    const values = row.split(FIELD_END)
    if (values.length !== names.length) throw new Error("A row of tmux's reply could not be read")
    return Object.fromEntries(names.map((name, at) => [name, values[at]])) as Record<Name, string>
  }
  return {
    text: names.map((name) => `#{${name}}`).join(FIELD_END) + ROW_END,
    parse: (reply) => `${reply}\n`.split(`${ROW_END}\n`).slice(0, -1).map(parseRow),
  }
}
