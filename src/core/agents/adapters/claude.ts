import { type Adapter, type AgentStatus, HOOK_COMMAND, lastFolderIn } from './adapter'
import { showsOnlyMark } from '../signals/input-box'

const EVENTS =
  'SessionStart UserPromptSubmit PostToolUse PermissionRequest SubagentStart SubagentStop Stop StopFailure'
const hooks = EVENTS.split(' ').map((name) => [
  name,
  [{ hooks: [{ type: 'command', command: HOOK_COMMAND }] }],
])

const OTHER_USES =
  '-p|--print|-h|--help|-v|--version|--bg|--background|accept-program|agents|attach|auth|auto-mode|doctor|' +
  'gateway|import|install|logs|mcp|plugin|plugins|purge|respawn|rm|setup-token|stop|kill|ultrareview|update|upgrade'

const STATUSES: Partial<Record<string, AgentStatus>> = {
  idle: 'done',
  shell: 'done',
  busy: 'working',
  waiting: 'needs-you',
}

export const claude: Adapter = {
  program: 'claude',
  title: 'Claude Code',
  // Its own installer names the file by its version, and macOS names a process by its file.
  otherNames: /^(claude\.exe|\d+\.\d+\.\d+)$/,
  // It takes one --settings, and the user's own comes first.
  script: `t_config=\${CLAUDE_CONFIG_DIR:-$HOME/.claude}
t_is_other_use() { t_has '${OTHER_USES}' "$@"; }
t_continue() {
  t_has '--settings|--settings=*' "$@" || set -- --settings "$t_scripts/claude-settings.json" "$@"
  t_run "$@"
}`,
  files: { 'claude-settings.json': JSON.stringify({ hooks: Object.fromEntries(hooks) }) },
  flags: {
    valued: `--agent --agents --append-system-prompt --append-system-prompt-file --autocompact -d --debug
      --debug-file --effort --fallback-model --from-pr --model -n --name --permission-mode --permission-prompts
      --plugin-dir --plugin-url --prompt-suggestions --remote-control --remote-control-session-name-prefix -r
      --resume --session-id --setting-sources --settings --system-prompt --system-prompt-file
      --system-prompt-snapshot --teleport`,
    lists: `--add-dir --allowedTools --allowed-tools --betas --disallowedTools --disallowed-tools --file
      --mcp-config --tools`,
    once: '-c --continue -r --resume --session-id --fork-session --from-pr --teleport --file --tmux',
    newFolder: '-w --worktree',
    unresumable: '--no-session-persistence --remote-control --cloud --settings --bare',
  },
  statusFile: ({ configDir }, pid) => `${configDir}/sessions/${pid}.json`,
  // No hook fires on Esc or on an answer to a dialog, so its own file outranks them.
  status: ({ events, statusFile }) =>
    STATUSES[/"status": ?"(\w+)"/.exec(statusFile ?? '')?.[1] ?? ''] ?? events.status,
  // Without its hooks, a schedule could not be seen.
  conversationIn: () => null,
  resumeArguments: (conversation, flags) => ['--resume', conversation, ...flags],
  async findFolder(host, { configDir }, conversation) {
    const folder = await lastFolderIn(host, '"$1"/projects/*/"$2".jsonl', configDir, conversation)
    // Its commands may have left it in a folder below the worktree.
    return folder?.replace(/(\/\.claude\/worktrees\/[^/]+).*/s, '$1') ?? null
  },
  returnsToFolder: true,
  isInputEmpty: (screen) => showsOnlyMark(screen, /^❯$/),
}
