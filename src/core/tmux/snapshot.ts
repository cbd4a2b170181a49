import type { Snapshot } from '../../shared/session'
import { type Command, rowFormat } from './command'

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
const RESET_PEN = '\x1b[0m\x1b(B'

interface Capture {
  state: PaneState
  /** `null` when there is none, which differs from one empty line. */
  history: string | null
  historyWrapsIntoScreen: boolean
  /** The normal screen, even while a full-screen program covers it. Wrapped rows are joined. */
  screen: string
  /** What is visible, row by row. */
  rows: string[]
  /** An escape sequence that tmux has only half received. */
  unfinished: string
}

/** Run these as one line, so that they all see the same moment. */
export function captureCommands(pane: string, historyLines: number): Command[] {
  const capture = (...flags: string[]): Command => ['capture-pane', '-p', ...flags, '-t', pane]
  return [
    ['display', '-p', '-t', pane, stateFormat.text],
    capture('-eJ', '-S', `-${Math.max(historyLines, 1)}`, '-E', '-1'),
    capture('-J', '-S', '-1', '-E', '0'),
    capture('-eJ'),
    capture('-eJqa'),
    capture('-eN'),
    capture('-PC'),
  ]
}

/** Captures mark line drawing with shift-out and shift-in. */
export const printable = (captured: string): string =>
  captured.replaceAll('\x0e', '\x1b(0').replaceAll('\x0f', '\x1b(B').replaceAll('\n', '\r\n')

function parseCapture(replies: string[]): Capture {
  const [format = '', history = '', seam = '', visible = '', covered = '', rows = '', unfinished = ''] =
    replies
  const [state] = stateFormat.parse(format)
  if (!state) throw new Error('tmux did not describe the pane')
  const isAlternate = state.alternate_on === '1'
  return {
    state,
    history: state.history_size === '0' ? null : printable(history),
    historyWrapsIntoScreen: !isAlternate && !seam.includes('\n'),
    screen: printable(isAlternate ? covered : visible),
    rows: printable(rows).split('\r\n'),
    unfinished: unfinished.replace(/\\([0-7]{3})/g, (_, octal: string) =>
      String.fromCharCode(parseInt(octal, 8)),
    ),
  }
}

const moveTo = (x: number | string, y: number | string): string => `\x1b[${Number(y) + 1};${Number(x) + 1}H`

function drawNormalScreen({ state, history, historyWrapsIntoScreen, screen }: Capture): string {
  if (history === null) return screen
  // Scrolling the history right off the screen keeps the rows aligned even where xterm wraps differently.
  const seam = historyWrapsIntoScreen ? '' : '\r\n'.repeat(Number(state.pane_height)) + moveTo(0, 0)
  return history + RESET_PEN + seam + screen
}

function drawAlternateScreen({ state, rows }: Capture): string {
  if (state.alternate_on !== '1') return ''
  const enter = `${RESET_PEN}${moveTo(state.alternate_saved_x, state.alternate_saved_y)}\x1b[?1049h`
  return enter + rows.map((row, y) => moveTo(0, y) + row).join('')
}

function placeCursor({ state, rows }: Capture): string {
  const top = Number(state.scroll_region_upper)
  const region = `\x1b[${top + 1};${Number(state.scroll_region_lower) + 1}r`
  const origin = state.origin_flag === '1' ? '\x1b[?6h' : ''
  const row = Number(state.cursor_y)
  const y = row - (origin ? top : 0)
  if (Number(state.cursor_x) < Number(state.pane_width)) return region + origin + moveTo(state.cursor_x, y)
  // A cursor past the last column wraps at the next character. Only writing the row again puts it there.
  const pen =
    rows
      .slice(0, row)
      .join('')
      .match(/\x1b\[[\d;:]*m|\x1b\([0B]/g) ?? []
  return region + origin + moveTo(0, y) + pen.join('') + rows[row] + RESET_PEN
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

/** The pane as it is, ready for the program's next byte. `carried` restores what tmux cannot tell. */
export function liveSnapshot(replies: string[], carried: string): Snapshot {
  const capture = parseCapture(replies)
  const screens = drawNormalScreen(capture) + drawAlternateScreen(capture) + RESET_PEN
  return {
    ...sizeOf(capture),
    data: screens + placeCursor(capture) + carried + setModes(capture) + capture.unfinished,
  }
}

export function withoutTrailingBlanks(text: string): string {
  const lines = text.split('\r\n')
  const last = lines.findLastIndex((line) => line.replace(/\x1b\[[\d;:]*m/g, '').trim() !== '')
  return lines.slice(0, last + 1).join('\r\n')
}

/** Only the coloured text, with no modes or cursor moves: fit to be printed above a new shell. */
export function textSnapshot(replies: string[]): Snapshot {
  const capture = parseCapture(replies)
  const { state, history, historyWrapsIntoScreen, screen, rows } = capture
  const above = history === null ? '' : history + RESET_PEN + (historyWrapsIntoScreen ? '' : '\r\n')
  const parts = [above + screen, state.alternate_on === '1' ? rows.join('\r\n') : '']
  const text = parts.map(withoutTrailingBlanks).filter(Boolean)
  return { ...sizeOf(capture), data: text.map((part) => part + RESET_PEN).join('\r\n') }
}

/** How many lines tmux holds above the screen, however many were captured. */
export function historySize([format = '']: string[]): number {
  return Number(stateFormat.parse(format)[0]?.history_size)
}
