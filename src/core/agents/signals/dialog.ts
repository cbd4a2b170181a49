// What an agent asks, and what it last said. Both are read from its screen, so neither is ever written to disk.
import type { AgentDialog } from '../../../shared/bridge/agents'
import { type InputScreen, plainRows } from './input-box'

export interface Dialog extends AgentDialog {
  /** For each choice, the keys that pick it, by their names in tmux. */
  keys: string[][]
}

const MOST_LINES = 40
/** The row at which the known CLIs begin a dialog. */
const DIALOG_TOP = /^(─{20}|╭─)|^ {2}Would you like|^\s*┃\s+△/
const NUMBERED = /^([❯›●>] +)?(\d)\. (.+)/
const MARKED = /^\s*[❯›] \S/
const SIDE_BY_SIDE = ['Allow once', 'Allow always', 'Reject']

/** A row without the frames around it. One that is only a rule comes out empty. */
const inner = (row: string): string => row.replace(/^[\s│┃]+|[\s│]+$/g, '').replace(/^[╭╰]?[─╌▄▀]+[╮╯]?$/, '')

const presses = (from: number, to: number, back: string, forth: string): string[] => [
  ...Array.from({ length: Math.abs(to - from) }, () => (to < from ? back : forth)),
  'Enter',
]

type Menu = Pick<Dialog, 'choices' | 'keys'> & { row: number }

function numberedMenu(rows: string[]): Menu | null {
  const entries = rows.map((row) => NUMBERED.exec(inner(row)))
  const marked = entries.findLastIndex((entry) => entry?.[1])
  const row = entries.findLastIndex((entry, at) => at <= marked && entry?.[2] === '1')
  if (row < 0) return null
  const choices: string[] = []
  for (let at = row; at < rows.length && inner(rows[at]!); at++) {
    const entry = entries[at]
    if (entry?.[2] === String(choices.length + 1)) choices.push(entry[3]!)
    else choices[choices.length - 1] += ` ${inner(rows[at]!)}`
  }
  // In some menus a digit picks a choice, and in others it only moves the mark.
  const keys = choices.map((_, at) => presses(Number(entries[marked]![2]) - 1, at, 'Up', 'Down'))
  return choices.length > 1 ? { row, choices, keys } : null
}

/** A list with no numbers, as in a question about trusting a folder. */
function markedMenu(rows: string[]): Menu | null {
  const marked = rows.findLastIndex((row) => MARKED.test(row))
  if (marked < 0 || !rows.slice(marked).some((row) => /\benter to (confirm|select)\b/i.test(row))) return null
  const indent = rows[marked]!.search(/[❯›]/) + 2
  const isChoice = (row = ''): boolean => row.search(/\S/) === indent
  let [row, end] = [marked, marked + 1]
  while (isChoice(rows[row - 1])) row--
  while (isChoice(rows[end])) end++
  const choices = rows.slice(row, end).map((text) => text.slice(indent))
  return { row, choices, keys: choices.map((_, at) => presses(marked - row, at, 'Up', 'Down')) }
}

/** opencode's buttons. The chosen one is the one whose background differs from the others'. */
function buttonMenu(rows: string[], coloured: string[]): Menu | null {
  const row = rows.findLastIndex((text) => new RegExp(SIDE_BY_SIDE.join(' +')).test(text))
  if (row < 0) return null
  const backgrounds = SIDE_BY_SIDE.map((label) =>
    coloured[row]!.split(label)[0]!
      .match(/(?<=[[;])48;[\d;]+/g)
      ?.at(-1),
  )
  const chosen = backgrounds.findIndex((one) => backgrounds.filter((other) => other === one).length === 1)
  const choices = chosen < 0 ? [] : SIDE_BY_SIDE
  return { row, choices, keys: choices.map((_, at) => presses(chosen, at, 'Left', 'Right')) }
}

/** `null` if the screen shows no menu, and no question to answer with a letter. */
export function readDialog(screen: InputScreen): Dialog | null {
  const rows = plainRows(screen)
  const menu = buttonMenu(rows, screen.rows) ?? numberedMenu(rows) ?? markedMenu(rows)
  if (!menu) {
    const last = rows.map(inner).findLast(Boolean) ?? ''
    return /[[(]y\/n[\])]\W*$/i.test(last)
      ? {
          lines: [last],
          choices: ['Yes', 'No'],
          keys: [
            ['y', 'Enter'],
            ['n', 'Enter'],
          ],
        }
      : null
  }
  const top = rows.findLastIndex((row, at) => at < menu.row && DIALOG_TOP.test(row))
  const lines = rows.slice(Math.max(top, 0), menu.row).map(inner).filter(Boolean)
  return { lines: lines.slice(-MOST_LINES), choices: menu.choices, keys: menu.keys }
}

const REPLY_MARK = /^[●⏺•✦] /

/** The agent's last reply, as far as the screen shows it; empty if it shows none. */
export function lastReply(screen: InputScreen): string {
  const rows = plainRows(screen)
  const join = (part: string[]): string =>
    part
      .map((row) => row.replace(REPLY_MARK, '').trim())
      .filter(Boolean)
      .join(' ')
  // opencode marks the end of a reply, and the others its start.
  const signed = rows.findLastIndex((row) => /^ {5}▣ /.test(row))
  if (signed >= 0)
    return join(rows.slice(rows.findLastIndex((row, at) => at < signed && /^ {0,4}\S/.test(row)) + 1, signed))
  const start = rows.findLastIndex((row) => REPLY_MARK.test(row))
  // One prompt below it is the input box. Another is a later message, which has had no reply.
  if (start >= 0 && rows.slice(start).filter((row) => /^([❯›]| >)( |$)/.test(row)).length > 1) return ''
  const end = rows.findIndex((row, at) => at > start && /^ ?\S|\? for shortcuts$/.test(row))
  return join(rows.slice(Math.max(start, 0), end < 0 ? undefined : end))
}
