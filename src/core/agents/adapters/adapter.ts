import { z } from 'zod'
import type { AgentSummary } from '../../../shared/session'
import type { Host } from '../../hosts/host'
import type { InputScreen } from '../signals/input-box'
import type { EventState, RunRecord } from '../signals/records'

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
  /** The option that starts a conversation with a prompt. Without one, the prompt is the last argument. */
  promptOption?: string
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

/** How a CLI's options are written. Each is a list of names with spaces between. */
export interface FlagRules {
  /** The options that take one value; `null` if that is not known, and any may. */
  valued: string | null
  /** The options that take every word up to the next option. */
  lists?: string
  /** The options that pick a conversation or send a prompt, and so are not repeated. */
  once?: string
  /** The options that make a folder to work in. They are not repeated, and a resume goes back to that folder. */
  newFolder?: string
  /** The options with which a conversation cannot be resumed as it was. */
  unresumable?: string
  /** Its other words are not a prompt but, say, a folder. */
  keepsOperands?: boolean
}

const nameOf = (word: string): string => word.split('=')[0]!
const among = (names: string | undefined, word: string): boolean =>
  names?.split(/\s+/).includes(nameOf(word)) ?? false
/** A one-letter option may have its value joined to it, as in `-wname`. */
const startsAmong = (names: string | undefined, word: string): boolean =>
  among(names, word) || (/^-\w/.test(word) && among(names, word.slice(0, 2)))

/** The options among the arguments, with their values. A prompt or a subcommand is left out. */
export function repeatedFlags(args: string[], rules: FlagRules): string[] {
  const { valued, lists, once, newFolder, keepsOperands } = rules
  const kept: string[] = []
  for (let at = 0; at < args.length && args[at] !== '--';) {
    const word = args[at++]!
    if (!word.startsWith('-')) {
      if (keepsOperands) kept.push(word)
      continue
    }
    const start = at - 1
    const isValue = (): boolean => at < args.length && !/^--?([a-z][\w-]*(=|$)|$)/i.test(args[at]!)
    if (!word.includes('=')) {
      if (among(lists, word)) while (isValue()) at++
      else if ((valued === null || among(valued, word)) && isValue()) at++
    }
    if (!startsAmong(once, word) && !startsAmong(newFolder, word)) kept.push(...args.slice(start, at))
  }
  return kept
}

/** The first of the arguments that is one of the options in `names`, without its value. */
export const flagAmong = (args: string[], names: string | undefined): string | undefined =>
  args.filter((word) => startsAmong(names, word)).map(nameOf)[0]

/** The word that follows one of `names`, or is joined to it by `=`, if it has the shape of an id. */
export function idAfter(args: string[], names: string, shape: RegExp): string | null {
  const values = args.map((word, at) => among(names, word) && (word.split('=')[1] ?? args[at + 1]))
  return values.find((value) => value && shape.test(value)) || null
}

export const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/
