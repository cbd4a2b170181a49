import { basename } from 'node:path'
import { plainRows } from '../signals/input-box'
import { type Adapter, type AgentStatus, idAfter, UUID } from './adapter'

/** Starts every id that Tundra chooses, which tells those chats from ones that Gemini started by itself. */
const ID_PREFIX = 'ada'

const OTHER_USES =
  '-h|--help|-v|--version|-p|--prompt|--prompt=*|--acp|--experimental-acp|-l|--list-*|--delete-session|' +
  'mcp|extensions|skills|hooks|gemma|models'

const STATUSES: Partial<Record<string, AgentStatus>> = {
  '◇': 'done',
  '✦': 'working',
  '⏲': 'working',
  '✋': 'needs-you',
}

/** Prints the conversation's file if it holds a reply, then the chats beside it that changed since the launch. */
const FIND_CHATS = `for chat in "$1"/tmp/*/chats/session-*-"$2".jsonl; do
  grep -l '"type":"gemini"' "$chat" && find "\${chat%/*}" -maxdepth 1 -name 'session-*' -newer "$3"
done`

/** Prints the folder of the project that holds the conversation. */
const FIND_FOLDER = `for chat in "$1"/tmp/*/chats/session-*-"$2".jsonl; do exec cat "\${chat%/chats/*}/.project_root"; done`

/** It takes hooks only from the user's own config, so its id is chosen for it and its status is its title. */
export const gemini: Adapter = {
  program: 'gemini',
  title: 'Gemini CLI',
  // It redraws the conversation on the normal screen, where the picture of its input box would pass for the real one.
  script: `t_config=\${GEMINI_CLI_HOME:-$HOME}/.gemini
t_is_other_use() { t_has '${OTHER_USES}' "$@"; }
t_prepare() { t_has '-r|--resume*|--session-*' "$@" || t_conversation=$(t_new_id ${ID_PREFIX}); }
t_start() { t_run \${t_conversation:+--session-id "$t_conversation"} "$@"; }
t_continue() { printf '\\033[H\\033[J'; t_run "$@"; }`,
  flags: {
    valued: '-m --model -i --prompt-interactive --approval-mode -r --resume --session-file --session-id',
    lists: `--policy --admin-policy --allowed-mcp-server-names --allowed-tools -e --extensions
      --include-directories`,
    once: '-i --prompt-interactive -r --resume --session-file --session-id',
    newFolder: '-w --worktree',
    unresumable: '-s --sandbox',
  },
  promptOption: '--prompt-interactive',
  status: ({ title }) => STATUSES[title.charAt(0)] ?? 'unknown',
  conversationIn: ({ args, chosenId }) => chosenId || idAfter(args, '-r --resume --session-id', UUID),
  resumeArguments: (conversation, flags) => ['--resume', conversation, ...flags],
  async findFolder(host, { configDir }, conversation) {
    const { stdout } = await host.run([
      '/bin/sh',
      '-c',
      FIND_FOLDER,
      'tundra',
      configDir,
      conversation.slice(0, 8),
    ])
    return stdout.toString().replace(/\n$/, '') || null
  },
  isInputEmpty: (screen) => plainRows(screen).some((row) => /^\W{0,3}[>*] +Type your message or @/.test(row)),
  // The conversation shows as a prompt or a reply, or else as the end of one that fills the screen.
  isLoading(screen) {
    const rows = plainRows(screen)
    if (rows.some((row) => /^(✦| > (?! *Type your message))/.test(row))) return false
    return rows.some((row) => row.includes('Gemini CLI v')) || !rows.slice(-3).some(Boolean)
  },
  async doubtConversation(host, { configDir }, conversation, runFile) {
    const short = conversation.slice(0, 8)
    const { stdout } = await host.run(['/bin/sh', '-c', FIND_CHATS, 'tundra', configDir, short, runFile])
    const chats = stdout.toString().split('\n').filter(Boolean)
    if (chats.length === 0) return 'has no conversation to resume yet'
    const ours = new RegExp(`-(${short}|${ID_PREFIX}.{5})\\.jsonl$`)
    return chats.every((chat) => ours.test(basename(chat)))
      ? null
      : 'may have moved to another conversation, as after /clear, and does not say which'
  },
}
