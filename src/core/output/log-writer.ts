import type { SessionId } from '../../shared/session'
import type { Settings } from '../../shared/settings'
import type { Command } from '../tmux/command'

/** Files for the runtime folder, by their path in it. */
export const logScripts: Record<string, string> = {}

/** The tmux commands that start, or after a wake continue, a session's log. */
export function startLogCommands(_id: SessionId, _runtimeDir: string, _settings: Settings): Command[] {
  return []
}
