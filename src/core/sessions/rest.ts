import type { Installation } from '../installation'
import type { LiveSession, Locked } from '../model/session'
import { openLog } from '../output/log'
import { handOverFile, startLogCommands } from '../output/log-writer'
import { type Command, rowFormat } from '../tmux/command'
import { packCommands } from '../tmux/packed-history'
import { captureUncleared } from './cleared-history'
import { installRuntime } from './launch'
import { restartKilledWriters } from './restart-writer'

/** tmux dates output in whole seconds, so only after this long does any new output change the date. */
export const LEAST_QUIET_MS = 2000
/** Fewer rows than this take less memory than is worth a capture. */
const LEAST_PACKED_ROWS = 100

/** All that must stay as it is between the capture and the moment when tmux's history is cleared. */
const STAMP =
  '#{window_activity}-#{history_size}-#{pane_width}-#{pane_height}-#{pane_dead}-#{session_attached}'
const restFormat = rowFormat(['window_activity', 'history_size', 'history_limit', 'pane_pipe', '@rested'])

/** None where the history runs on into the screen, since tmux could then no longer rewrap that line. */
async function packHistory(session: LiveSession, mostRows: number): Promise<Command[]> {
  const { packed, history, covered, grid } = await captureUncleared(session, session.pane, mostRows)
  if (covered || history.at(-1)?.wraps || history.length === 0) return []
  const { endByte } = await openLog(session)
  return packCommands(session.pane.id, [...packed, { cols: grid.cols, rows: history }], endByte)
}

/**
 * Makes a quiet session cheaper, and changes nothing that its programs could notice: its scrollback is packed, and
 * its log writer waits as one process. It does nothing to a session that prints meanwhile, or that has no log,
 * which alone can tell later that the scrollback was cleared.
 */
export async function rest(installation: Installation, session: Locked<LiveSession>): Promise<void> {
  const { id, server, pane, dir } = session
  const settings = installation.settings()
  await restartKilledWriters(installation, [session])
  const show = (format: string): Command => ['display', '-p', '-t', pane.id, format]
  const [stamp = '', reply = ''] = await server.run([show(STAMP), show(restFormat.text)])
  const state = restFormat.parse(reply)[0]!
  const isQuiet = Date.now() - Number(state.window_activity) * 1000 >= LEAST_QUIET_MS
  const isLogged = state.pane_pipe === '1' && settings.outputLogEnabled
  if (!isQuiet || !isLogged || state['@rested'] === state.window_activity) return

  const isLong = Number(state.history_size) >= LEAST_PACKED_ROWS
  const packing = isLong ? await packHistory(session, Number(state.history_limit)) : []
  const runtime = await installRuntime(server, settings.customAgents)
  await server.host.writeFile(handOverFile(dir), '')
  // If the stamp has changed, this names no option. The error ends the line before anything is cleared.
  const option = `#{?#{==:${STAMP},${stamp}},@rested,changed-meanwhile}`
  await server
    .run([
      ['set', '-p', '-t', pane.id, option, state.window_activity],
      ...packing,
      ...startLogCommands(id, runtime, settings, { isResting: true }),
    ])
    .catch(async (error: Error) => {
      await server.host.remove([handOverFile(dir)])
      if (!error.message.includes('changed-meanwhile')) throw error
    })
}
