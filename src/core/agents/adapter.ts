import { z } from 'zod'
import type { AgentSummary } from '../../shared/session'
import type { Host } from '../hosts/host'
import type { FlagRules } from './arguments'
import type { EventState } from './events'
import type { InputScreen } from './input-box'
import type { RunRecord } from './run-record'

export type AgentStatus = AgentSummary['status']

/** All that is known of a running CLI. */
export interface Signals {
  events: EventState
  title: string
  /** The text of the adapter's `statusFile`. */
  statusFile: string | null
  /** The end of its output, if the adapter `readsOutput`. */
  output: string
}

/** What Tundra knows about one agent CLI. */
export interface Adapter {
  /** The name that is typed at a prompt. */
  program: string
  title: string
  /** What else its process or file is called, depending on how it was installed. */
  otherNames?: RegExp
  /**
   * Sourced by launch.sh. It may define `t_is_other_use` (the arguments start no conversation), `t_prepare`
   * (once, before the record is written), `t_start` (the first run) and `t_continue` (every run).
   */
  script: string
  /** More files for the runtime's `agents` folder. */
  files?: Record<string, string>
  flags: FlagRules
  statusFile?(run: RunRecord, pid: number): string
  readsOutput?: boolean
  status(signals: Signals): AgentStatus
  /** The conversation that the arguments name, which holds until an event names another. */
  conversationIn(run: RunRecord): string | null
  resumeArguments(conversation: string, flags: string[], run: RunRecord): string[]
  /** After one of `flags.newFolder`: the folder that the conversation is in, by the CLI's own files. */
  findFolder?(host: Host, run: RunRecord, conversation: string): Promise<string | null>
  /** It goes back to that folder by itself, when it is resumed from the one that it was started in. */
  returnsToFolder?: boolean
  /** True only if the screen shows the input box, with nothing in it. */
  isInputEmpty(screen: InputScreen): boolean
  /** For a CLI that shows its input box before it has loaded a conversation, and drops keys while it does. */
  isLoading?(screen: InputScreen): boolean
  /** For a CLI whose events do not say: why `conversation` may not be the one on screen, or cannot be resumed. */
  doubtConversation?(
    host: Host,
    run: RunRecord,
    conversation: string,
    runFile: string,
  ): Promise<string | null>
  /** For a CLI that gives its MCP servers process groups of their own: a variable that only its commands have. */
  commandVariable?: string
}

/** The same in every release, because Codex asks for trust again when a hook's command changes. */
export const HOOK_COMMAND = '/bin/sh "$TUNDRA_AGENT_HOOK"'

/** The last `cwd` in a conversation's file. `files` is a shell pattern, in which $1 is `folder` and $2 the conversation. */
export async function lastFolderIn(
  host: Host,
  files: string,
  folder: string,
  conversation: string,
): Promise<string | null> {
  const script = `LC_ALL=C grep -ahoE '"cwd":"/([^"\\\\]|\\\\.)*"' ${files} | tail -n 1`
  const { stdout } = await host.run(['/bin/sh', '-c', script, 'tundra', folder, conversation])
  return stdout.length > 0 ? z.string().parse(JSON.parse(stdout.toString().slice('"cwd":'.length))) : null
}
