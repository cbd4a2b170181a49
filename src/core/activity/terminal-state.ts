import type { Command } from '../tmux/command'
import type { Pane } from '../tmux/panes'
import type { Host } from '../hosts/host'
import { poll } from '../scheduling/poll'

export interface PaneText {
  /** The visible rows, without trailing blanks. */
  rows: string[]
  /** The visible text, with wrapped rows joined into lines. */
  lines: string[]
  cursorX: number
  cursorY: number
  cols: number
  alternateScreen: boolean
  /** The time since the last output, by the host's own clock, which tmux keeps in whole seconds. */
  silentSeconds: number
}

/** The user's keys go through the same control client, and wait while tmux answers about this many panes. */
const MOST_AT_ONCE = 32
const FORMAT = '#{cursor_x} #{cursor_y} #{pane_width} #{alternate_on} #{window_activity} %s'

const commandsFor = ({ id }: Pane): Command[] => [
  ['display', '-p', '-t', id, FORMAT],
  ['capture-pane', '-p', '-t', id],
  ['capture-pane', '-pJ', '-t', id],
]

const linesOf = (text: string): string[] => text.split('\n').map((line) => line.trimEnd())

function parsePaneText([numbers = '', rows = '', lines = '']: string[]): PaneText {
  const [cursorX = 0, cursorY = 0, cols = 0, alternate, outputAt = 0, now = 0] = numbers
    .split(' ')
    .map(Number)
  return {
    rows: linesOf(rows),
    lines: linesOf(lines),
    cursorX,
    cursorY,
    cols,
    alternateScreen: alternate === 1,
    silentSeconds: now - outputAt,
  }
}

async function readHalves(panes: Pane[]): Promise<(PaneText | null)[]> {
  const half = panes.length >> 1
  return [...(await readPaneTexts(panes.slice(0, half))), ...(await readPaneTexts(panes.slice(half)))]
}

async function readByServer(panes: Pane[]): Promise<(PaneText | null)[]> {
  const texts = new Map<Pane, PaneText | null>()
  for (const server of new Set(panes.map((pane) => pane.server))) {
    const own = panes.filter((pane) => pane.server === server)
    for (const [at, text] of (await readPaneTexts(own)).entries()) texts.set(own[at]!, text)
  }
  return panes.map((pane) => texts.get(pane) ?? null)
}

/** What each pane shows; `null` for one that could not be read. */
export async function readPaneTexts(panes: Pane[]): Promise<(PaneText | null)[]> {
  if (panes.length === 0) return []
  if (panes.some((pane) => pane.server !== panes[0]!.server)) return readByServer(panes)
  const { server } = panes[0]!
  if (panes.length > MOST_AT_ONCE && server.isAttached) return readHalves(panes)
  try {
    const replies = await server.run(panes.flatMap(commandsFor))
    return panes.map((_, at) => parsePaneText(replies.slice(3 * at, 3 * at + 3)))
  } catch (error) {
    // tmux stops at the first pane that has gone.
    if (panes.length === 1 || !String(error).includes("can't find")) return panes.map(() => null)
    return readHalves(panes)
  }
}

/** `line`: the kernel edits and echoes a line. `hidden`: the same without echo. `raw`: each key is delivered. */
export type TerminalMode = 'line' | 'hidden' | 'raw'
export const TERMINAL_MODES: TerminalMode[] = ['line', 'hidden', 'raw']

export function parseTerminalMode(stty: string): TerminalMode | null {
  const flags = stty.split(/[\s;]+/)
  if (flags.includes('-icanon')) return 'raw'
  if (!flags.includes('icanon')) return null
  return flags.includes('-echo') ? 'hidden' : 'line'
}

/** The reply of `stty -a` for each terminal. */
async function askStty(host: Host, ttys: string[]): Promise<string[]> {
  // On macOS a GNU stty may come first on PATH, and its flag differs.
  const stty = (await host.info()).platform === 'linux' ? 'stty -F' : '/bin/stty -f'
  const script = `for tty; do ${stty} "$tty" -a; printf '\\0'; done`
  const { stdout } = await host.run(['/bin/sh', '-c', script, 'sh', ...ttys], { isBrief: true })
  const replies = stdout.toString().split('\0')
  return ttys.map((_, at) => replies[at] ?? '')
}

export async function readTerminalModes(host: Host, ttys: string[]): Promise<(TerminalMode | null)[]> {
  return (await askStty(host, ttys)).map(parseTerminalMode)
}

export interface TerminalSettings {
  mode: TerminalMode | null
  /** The driver leaves Ctrl-V to the program. The line editors that quote the next key with it ask for that. */
  leavesCtrlV: boolean
}

export async function readTerminalSettings(host: Host, tty: string): Promise<TerminalSettings> {
  const [stty = ''] = await askStty(host, [tty])
  return { mode: parseTerminalMode(stty), leavesCtrlV: /\blnext = <undef>/.test(stty) }
}

/** A shell with no line editor never leaves line mode. */
const LINE_EDITOR_MS = 1000

/** A shell says that it is at its prompt before it has drawn that. What is typed in between is echoed twice. */
export async function untilLineEditor(host: Host, tty: string): Promise<void> {
  await poll(async () => (await readTerminalSettings(host, tty)).mode !== 'line', LINE_EDITOR_MS)
}
