import type { Command } from '../tmux/command'
import type { Pane } from '../tmux/panes'

export interface PaneText {
  /** The visible rows, without trailing blanks. */
  rows: string[]
  /** The same, with wrapped rows joined. */
  lines: string[]
  cursorX: number
  cursorY: number
  cols: number
  alternateScreen: boolean
  /** Since the last output, by the host's own clock, which tmux keeps in whole seconds. */
  silentSeconds: number
}

/** Keys share the control client, and wait while tmux answers a line. */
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

/** What each pane shows; `null` for one that could not be read. */
export async function readPaneTexts(panes: Pane[]): Promise<(PaneText | null)[]> {
  if (panes.length === 0) return []
  if (panes.some((pane) => pane.server !== panes[0]!.server)) return readHalves(panes)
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
