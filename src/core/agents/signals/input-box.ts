import { setTimeout } from 'node:timers/promises'
import stripAnsi from 'strip-ansi'
import type { LiveSession } from '../../model/session'
import { poll } from '../../scheduling/poll'

export interface InputScreen {
  /** The visible rows, with their colour sequences. */
  rows: string[]
  cursorX: number
  cursorY: number
}

export async function readInputScreen({ server, pane }: LiveSession): Promise<InputScreen> {
  const [cursor = '', rows = ''] = await server.run([
    ['display', '-p', '-t', pane.id, '#{cursor_x} #{cursor_y}'],
    ['capture-pane', '-pe', '-t', pane.id],
  ])
  const [cursorX = 0, cursorY = 0] = cursor.split(' ').map(Number)
  return { rows: rows.split('\n'), cursorX, cursorY }
}

export const plainRows = ({ rows }: InputScreen): string[] => rows.map((row) => stripAnsi(row).trimEnd())

/** The rows without their faint text, in which CLIs write placeholders and suggestions. */
function typedRows({ rows }: InputScreen): string[] {
  let isFaint = false
  const pieces = rows.join('\n').split(/\x1b\[([\d;:]*)m/)
  const shown = pieces.map((piece, at) => {
    if (at % 2 === 0) return isFaint ? stripAnsi(piece).replace(/[^\n]/g, ' ') : stripAnsi(piece)
    for (const code of piece.replace(/[345]8;(5;\d+|2;\d+;\d+;\d+)/g, 'colour').split(';')) {
      if (code === '2') isFaint = true
      else if (['', '0', '22'].includes(code)) isFaint = false
    }
    return ''
  })
  return shown
    .join('')
    .split('\n')
    .map((row) => row.trimEnd())
}

/** The cursor's row holds only the prompt's mark, and no further line of a draft follows it. */
export function showsOnlyMark(screen: InputScreen, mark: RegExp): boolean {
  const [row = '', below = ''] = typedRows(screen).slice(screen.cursorY)
  return mark.test(row) && /^(─|$)/.test(below)
}

/** A menu's chosen row, the keys that a dialog lists, or a question to answer with a letter. */
const DIALOG_ROW = /^[\s│┃]*[❯›●>] +\d\. |\benter to (confirm|continue|select)\b|[[(]y\/n[\])]\W*$/i

/** The rows that would mean a dialog, if they are not merely part of a conversation. */
export function dialogRows(screen: InputScreen): string[] {
  const rows = plainRows(screen)
  // What stands above the launcher's word of a failure is left from an earlier attempt.
  const start = rows.findLastIndex((row) => row.includes('did not resume (exit code')) + 1
  return rows.slice(start).filter((row) => DIALOG_ROW.test(row))
}

const ECHO_MS = 5000
const PAUSE_MS = 300

/** A CLI takes an Enter that it reads along with other keys for part of a paste, so those must show first. */
export async function pauseBeforeEnter(
  session: LiveSession,
  { adapter }: { adapter: { isInputEmpty(screen: InputScreen): boolean } },
): Promise<void> {
  await poll(async () => !adapter.isInputEmpty(await readInputScreen(session)), ECHO_MS)
  await setTimeout(PAUSE_MS)
}
