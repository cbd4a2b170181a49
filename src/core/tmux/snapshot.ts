import type { Snapshot } from '../../shared/session'
import { columnsOf, widthsMark } from '../../shared/widths'
import {
  type Drawing,
  drawRows,
  endsInLink,
  expandTabs,
  type Grid,
  penAfter,
  printable,
  readRows,
  type Row,
  withoutSequences,
  withPenOf,
} from './captured-rows'
import { type Command, rowFormat } from './command'
import { packedFormat, type PackedPart, unpack } from './packed-history'
import type { Pane } from './panes'
import { compareVersions } from './program'

const MODES = {
  cursor_flag: '?25',
  insert_flag: '4',
  keypad_cursor_flag: '?1',
  keypad_flag: '?66',
  wrap_flag: '?7',
  mouse_standard_flag: '?1000',
  mouse_button_flag: '?1002',
  mouse_all_flag: '?1003',
  mouse_sgr_flag: '?1006',
} as const
type Mode = keyof typeof MODES
const ON_BY_DEFAULT: Mode[] = ['cursor_flag', 'wrap_flag']

const stateFormat = rowFormat([
  ...(Object.keys(MODES) as Mode[]),
  'version',
  'pane_tabs',
  'pane_width',
  'pane_height',
  'history_size',
  'cursor_x',
  'cursor_y',
  'cursor_shape',
  'cursor_blinking',
  'origin_flag',
  'alternate_on',
  'alternate_saved_x',
  'alternate_saved_y',
  'scroll_region_upper',
  'scroll_region_lower',
])
type PaneState = ReturnType<typeof stateFormat.parse>[number]

const CURSOR_SHAPES: Record<string, number> = { block: 2, underline: 4, bar: 6 }
const COLOURED_SPACE = /\x1b\[(?:[47]|4[0-8]|10\d)(?:;[\d;]*)?m(?:\x1b\[[\d;]*m)* /
const RESET_PEN = '\x1b[0m\x1b(B'

/** Each costs tmux a command, and only the newest are likely to be clicked. */
const MOST_ROWS_ALONE = 200

export interface Capture {
  state: PaneState
  grid: Grid
  /** Whether there are rows above the screen, also if they were not asked for. */
  hasScrollback: boolean
  /** The rows above `history`. */
  packed: PackedPart[]
  history: Row[]
  /** The normal screen, while a full-screen program covers it. */
  covered: Row[] | null
  /** What is visible. */
  screen: Row[]
  /** An escape sequence that tmux has only half received. */
  unfinished: string
}

/** What tmux cannot tell, as the sequences that restore it. */
export interface Carried {
  /** Written while the normal screen is shown. */
  normal: string
  /** Written last. */
  last: string
}

/**
 * Run these as one line, so that they all see the same moment. `rowsAlone` is from an earlier capture's
 * `rowsWithUnknownLinks`.
 */
export function captureCommands(pane: string, historyLines: number, rowsAlone: number[] = []): Command[] {
  const capture = (...flags: string[]): Command => ['capture-pane', '-p', ...flags, '-t', pane]
  const top = `-${Math.max(historyLines, 1)}`
  return [
    ['display', '-p', '-t', pane, stateFormat.text],
    ['display', '-p', '-t', pane, packedFormat(historyLines === 0)],
    capture('-eN', '-S', top),
    capture('-J', '-S', top),
    capture('-eNqa'),
    capture('-Jqa'),
    capture('-PC'),
    ...rowsAlone.map((row) => capture('-eN', '-S', `${row}`, '-E', `${row}`)),
  ]
}

export function parseCapture(replies: string[], historyLines: number, rowsAlone: number[] = []): Capture {
  const [
    format = '',
    packed = '',
    coloured = '',
    joined = '',
    covered = '',
    coveredJoined = '',
    unfinished = '',
    ...alone
  ] = replies
  const [state] = stateFormat.parse(format)
  if (!state) throw new Error('tmux did not describe the pane')
  const grid = {
    cols: Number(state.pane_width),
    tabStops: state.pane_tabs.split(',').filter(Boolean).map(Number),
    isBefore34: compareVersions(state.version, '3.4') < 0,
  }
  const read = readRows(coloured, joined)
  const top = Math.max(0, read.length - Number(state.pane_height))
  for (const [at, text] of alone.entries()) {
    const row = read[top + rowsAlone[at]!]
    if (text && row?.plain === withoutSequences(text)) row.text = `\x1b[0m\x0f${text}`
  }
  const rows = expandTabs(read, grid)
  return {
    state,
    grid,
    hasScrollback: packed !== '' || Number(state.history_size) > 1,
    packed: unpack(packed, historyLines - top),
    history: rows.slice(0, top),
    covered: state.alternate_on === '1' ? expandTabs(readRows(covered, coveredJoined), grid) : null,
    screen: rows.slice(top),
    unfinished: unfinished.replace(/\\([0-7]{3})/g, (_, octal: string) =>
      String.fromCharCode(parseInt(octal, 8)),
    ),
  }
}

/** The rows in which a link may go on from the row before, numbered as tmux does. Only a capture of each alone tells. */
export function rowsWithUnknownLinks({ history, screen }: Capture): number[] {
  const rows = [...history, ...screen]
  const unknown: number[] = []
  for (let at = 1, mayGoOn = false; at < rows.length; at++) {
    const above = rows[at - 1]!
    mayGoOn = endsInLink(above) || (mayGoOn && above.blanks === 0)
    if (mayGoOn && rows[at]!.text) unknown.push(at - history.length)
  }
  return unknown.slice(-MOST_ROWS_ALONE)
}

const moveTo = (x: number | string, y: number | string): string => `\x1b[${Number(y) + 1};${Number(x) + 1}H`

/** Ends at the start of a new row. Each part is drawn for the width that it had, and the terminal rewraps it. */
function drawPacked({ packed, grid }: Capture, drawing?: Drawing): string {
  return packed
    .map(({ cols, rows }) => `${drawRows(rows, { ...grid, cols }, drawing)}${RESET_PEN}\r\n`)
    .join('')
}

function normalRows({ history, covered, screen }: Capture): Row[] {
  const [first, ...rest] = covered ?? []
  return [...history, ...(first ? [{ ...first, text: `\x1b[0m\x0f${first.text}` }, ...rest] : screen)]
}

function drawAlternateScreen({ state, grid, history, covered, screen }: Capture): string {
  if (!covered) return ''
  const enter = `${moveTo(state.alternate_saved_x, state.alternate_saved_y)}\x1b[?1049h\x1b[H`
  // A row that xterm finds wider than tmux did must not push the others down.
  return enter + drawRows(withPenOf(history, screen), grid, { newline: (y) => moveTo(0, y) }) + RESET_PEN
}

function setTabStops({ grid: { cols, tabStops } }: Capture): string {
  const isUsual =
    tabStops.length === Math.ceil(cols / 8) - 1 && tabStops.every((stop, at) => stop === 8 * (at + 1))
  return isUsual ? '' : `\x1b[3g${tabStops.map((stop) => `\x1b[${stop + 1}G\x1bH`).join('')}`
}

function placeCursor({ state, grid, history, screen }: Capture): string {
  const top = Number(state.scroll_region_upper)
  const region = `\x1b[${top + 1};${Number(state.scroll_region_lower) + 1}r`
  const origin = state.origin_flag === '1' ? '\x1b[?6h' : ''
  const index = Number(state.cursor_y)
  const y = index - (origin ? top : 0)
  const row = screen[index]
  if (Number(state.cursor_x) < grid.cols || !row) return region + origin + moveTo(state.cursor_x, y)
  // A cursor past the last column wraps at the next character. Only writing the row again puts it there.
  const padding = ' '.repeat(Math.max(0, grid.cols - columnsOf(row.plain, grid.isBefore34)))
  const again = printable(penAfter([...history, ...screen.slice(0, index)]) + row.text)
  return region + origin + moveTo(0, y) + again + RESET_PEN + padding
}

function setModes({ state }: Capture): string {
  const changed = (Object.keys(MODES) as Mode[]).filter(
    (mode) => (state[mode] === '1') !== ON_BY_DEFAULT.includes(mode),
  )
  const modes = changed.map((mode) => `\x1b[${MODES[mode]}${state[mode] === '1' ? 'h' : 'l'}`)
  const shape = CURSOR_SHAPES[state.cursor_shape]
  return modes.join('') + (shape ? `\x1b[${shape - Number(state.cursor_blinking === '1')} q` : '')
}

const sizeOf = ({ state }: Capture): Omit<Snapshot, 'data'> => ({
  cols: Number(state.pane_width),
  rows: Number(state.pane_height),
})

/** The pane as it is, ready for the program's next byte. */
export function liveSnapshot(capture: Capture, carried: Carried): Snapshot {
  const parts = [
    widthsMark(capture.grid.isBefore34),
    drawPacked(capture),
    drawRows(normalRows(capture), capture.grid) + RESET_PEN,
    carried.normal,
    drawAlternateScreen(capture),
    setTabStops(capture),
    placeCursor(capture),
    carried.last,
    setModes(capture),
    capture.unfinished,
  ]
  return { ...sizeOf(capture), data: parts.join('') }
}

export function withoutTrailingBlanks(text: string): string {
  const lines = text.split('\r\n')
  const last = lines.findLastIndex(
    (line) => withoutSequences(line).trim() !== '' || COLOURED_SPACE.test(line),
  )
  return lines.slice(0, last + 1).join('\r\n')
}

/** Only the coloured text, with no modes or cursor moves: fit to be printed above a new shell. */
export function textSnapshot(capture: Capture): Snapshot {
  const { grid, history, covered, screen } = capture
  const drawing = { isOnlyText: true }
  const parts = [
    drawPacked(capture, drawing) + drawRows(normalRows(capture), grid, drawing),
    drawRows(covered ? withPenOf(history, screen) : [], grid, drawing),
  ]
  const text = parts.map(withoutTrailingBlanks).filter(Boolean)
  return { ...sizeOf(capture), data: text.map((part) => part + RESET_PEN).join('\r\n') }
}

/** Captures a pane whose output nobody is following from that moment on. */
export async function capturePane(
  { server, id }: Pick<Pane, 'server' | 'id'>,
  historyLines: number,
): Promise<Capture> {
  const capture = parseCapture(await server.run(captureCommands(id, historyLines)), historyLines)
  const rows = rowsWithUnknownLinks(capture)
  return rows.length > 0
    ? parseCapture(await server.run(captureCommands(id, historyLines, rows)), historyLines, rows)
    : capture
}
