import type { Pane } from './panes'

export const RESET = '\x1bc'
/** The log's mark for a wake. */
export const NEW_PANE = '\x1b]7770;start\x07'
/** More output than this after a reset is taken to have scrolled. */
export const MOST_BYTES_AFTER_RESET = 16 * 1024

/**
 * A reset empties a terminal's scrollback, but not tmux's. So this does, if the pane's latest `output` holds a reset
 * and nothing has scrolled since: tmux can only clear all of it. Says whether there was any to clear.
 */
export async function clearHistoryAfterReset(
  { server, id }: Pick<Pane, 'server' | 'id'>,
  output: string,
): Promise<boolean> {
  const at = output.lastIndexOf(RESET)
  // A woken pane starts with the scrollback of the one before.
  if (at < 0 || output.includes(NEW_PANE, at)) return false
  const [reply = ''] = await server.run([
    ['display', '-p', '-t', id, '#{history_size} #{cursor_y} #{pane_height}'],
  ])
  const [history = 0, cursorRow = 0, rows = 0] = reply.split(' ').map(Number)
  const newlines = output.slice(at).split('\n').length - 1
  if (history === 0 || Math.max(cursorRow, newlines) >= rows - 1) return false
  await server.run([['clear-history', '-t', id]])
  return true
}
