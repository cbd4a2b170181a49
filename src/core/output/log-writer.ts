import { basename, join } from 'node:path'
import type { SessionId } from '../../shared/session'
import type { Settings } from '../../shared/settings'
import type { Command } from '../tmux/command'
import type { TmuxServer } from '../tmux/server'
import writer from './log-writer.sh?raw'
import trimmer from './trim-logs.sh?raw'

export const MOST_LOG_BYTES = 50 * 2 ** 20

/** The writer copies as much at once as a terminal delivers. That makes segments of 1 to 2 MiB. */
const BLOCK_BYTES = 4096

/** What follows the log's folder on a writer's command line. */
export const writerArguments = [String(BLOCK_BYTES), String(MOST_LOG_BYTES)]

/** The name carries the format's version, so no release touches a log that it cannot read. */
const LOG_FOLDER = 'output-v1'

export const logDir = (sessionDir: string): string => join(sessionDir, LOG_FOLDER)

/** Tells a writer that the next one goes on with its segment. */
export const handOverFile = (sessionDir: string): string => join(logDir(sessionDir), 'hand-over')

/** Files for the runtime folder, by their path in it. */
export const logScripts: Record<string, string> = { 'log-writer.sh': writer, 'trim-logs.sh': trimmer }

/**
 * The tmux commands that start, or after a wake continue, a session's log. Its folder must exist. With `isResting`,
 * the writer takes over from one that runs, and is a single process until the next output.
 */
export function startLogCommands(
  id: SessionId,
  runtimeDir: string,
  settings: Settings,
  { isResting = false } = {},
): Command[] {
  if (!settings.outputLogEnabled) return []
  // tmux would expand `#` and `%` in the data dir's path, so it comes from the server's environment.
  const script = `"$TUNDRA_HOME/runtime/${basename(runtimeDir)}/log-writer.sh"`
  const folder = `"$TUNDRA_HOME/sessions/${id}/${LOG_FOLDER}"`
  const words = [script, folder, ...writerArguments, ...(isResting ? ['resting'] : [])]
  return [['pipe-pane', '-t', `=${id}:`, `exec /bin/sh ${words.join(' ')}`]]
}

/** Log writers outlive changes to the settings and cannot parse them, so they read the budget from a file. */
export async function publishLogBudget({ host, info }: TmuxServer, settings: Settings): Promise<void> {
  const path = join(info.dataDir, 'log-budget-v1')
  const text = `${Math.floor(settings.outputLogTotalMiB * 2 ** 20)}\n`
  const [current] = await host.readFiles([path])
  if (current !== text) await host.writeFile(path, text)
}

/** Evicts output until all of the host's logs fit `outputLogTotalMiB`. */
export async function trimLogs(server: TmuxServer, runtimeDir: string, settings: Settings): Promise<void> {
  await publishLogBudget(server, settings)
  await server.host.run(['/bin/sh', join(runtimeDir, 'trim-logs.sh'), server.info.dataDir])
}
