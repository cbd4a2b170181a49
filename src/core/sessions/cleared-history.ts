import type { Session } from '../model/session'
import { readBlocks } from '../output/blocks'
import { openLog, readTail, withLog } from '../output/log'
import { logUnlessAway } from '../tmux/errors'
import { CLEARS_HISTORY, forgetPacked, packedAt, packedFormat } from '../tmux/packed-history'
import type { Pane } from '../tmux/panes'
import { clearHistoryAfterReset, MOST_BYTES_AFTER_RESET } from '../tmux/reset'
import { type Capture, capturePane } from '../tmux/snapshot'

/** Drops a pane's packed rows if a program has cleared the scrollback since. Says whether it did. */
export async function forgetClearedRows(session: Session, { server, id }: Pane): Promise<boolean> {
  const [packed = ''] = await server.run([['display', '-p', '-t', id, packedFormat(true)]])
  const byte = packedAt(packed)
  if (byte === null) return false
  for await (const { bytes } of readBlocks(await openLog(session), { byte, line: 0 })) {
    if (!CLEARS_HISTORY.test(bytes.toString('latin1'))) continue
    await server.run([forgetPacked(id)])
    return true
  }
  return false
}

/** Captures a pane without the lines that a terminal would have dropped, and that tmux or its packed rows still have. */
export async function captureUncleared(session: Session, pane: Pane, historyLines: number): Promise<Capture> {
  const warn = logUnlessAway(pane.server.log, 'Cleared lines could not be dropped')
  await withLog(session, (log) => readTail(log, MOST_BYTES_AFTER_RESET))
    .then((tail) => clearHistoryAfterReset(pane, tail.toString('latin1')))
    .catch(warn)
  const capture = await capturePane(pane, historyLines)
  const wereCleared = capture.packed.length > 0 && (await forgetClearedRows(session, pane).catch(warn))
  return wereCleared ? capturePane(pane, historyLines) : capture
}
