import { randomBytes } from 'node:crypto'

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
