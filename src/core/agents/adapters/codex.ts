import { quote } from 'shlex'
import { showsOnlyMark } from '../signals/input-box'
import { type Adapter, flagAmong, HOOK_COMMAND, idAfter, lastFolderIn, repeatedFlags, UUID } from './adapter'

const EVENTS =
  'SessionStart UserPromptSubmit PermissionRequest PostToolUse SubagentStart SubagentStop Stop Interrupt'
const hooks = EVENTS.split(' ').map(
  (name) =>
    `-c ${quote(`hooks.${name}=[{hooks=[{type="command",command=${JSON.stringify(HOOK_COMMAND)}}]}]`)}`,
)

const OTHER_USES =
  '-h|--help|-V|--version|--remote|--cloud|agents|exec|e|review|login|logout|mcp|mcp-server|plugin|app|app-server|' +
  'apply|remote-control|completion|update|doctor|sandbox|debug|queue|archive|delete|migrate-*|unarchive|' +
  'exec-server|features|help'

export const codex: Adapter = {
  program: 'codex',
  title: 'Codex',
  otherNames: /^codex-(aarch64|x86_64)-/,
  // The shared daemon would outlive it, and hold the conversation open.
  script: `t_config=\${CODEX_HOME:-$HOME/.codex}
t_is_other_use() { t_has '${OTHER_USES}' "$@"; }
t_continue() {
  t_has --no-daemon "$@" || set -- --no-daemon "$@"
  t_run ${hooks.join(' ')} "$@"
}`,
  flags: {
    valued: `-c --config --enable --disable -m --model --local-provider -p --profile -s --sandbox -C --cd
      --add-dir -a --ask-for-approval`,
    lists: '-i --image',
    once: '-i --image --last --all',
    newFolder: '--worktree',
  },
  // No hook fires before the first prompt, or when a request is approved.
  status({ events, title }) {
    if (/^\[ [!.] \] Action Required/.test(title)) return 'needs-you'
    if (/^[\u2800-\u28ff]/.test(title)) return 'working'
    return events.status === 'unknown' && title ? 'done' : events.status
  },
  conversationIn: ({ args }) => idAfter(args, 'resume', UUID),
  // Last, because options after a subcommand replace those before it, and so would replace the hooks.
  resumeArguments(conversation, flags, { args }) {
    // With --worktree, this option names the checkout that the worktree was made from.
    const once = flagAmong(args, '--worktree') && '-C --cd'
    return [...repeatedFlags(flags, { ...codex.flags, once }), 'resume', conversation]
  },
  async findFolder(host, { configDir }, conversation) {
    // The first release did not record Codex's folder.
    const folder = configDir || `${(await host.info()).home}/.codex`
    return lastFolderIn(host, '"$1"/sessions/*/*/*/rollout-*-"$2".jsonl', folder, conversation)
  },
  isInputEmpty: (screen) => showsOnlyMark(screen, /^›$/),
  commandVariable: 'CODEX_THREAD_ID',
}
