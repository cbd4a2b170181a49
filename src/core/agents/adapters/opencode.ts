import plugin from '../scripts/opencode-plugin.js.txt?raw'
import { plainRows } from '../signals/input-box'
import { type Adapter, idAfter } from './adapter'

const OTHER_USES =
  '-h|--help|-v|--version|completion|acp|mcp|attach|run|debug|providers|auth|agent|upgrade|uninstall|serve|web|' +
  'models|stats|export|import|github|pr|session|plugin|db'

export const opencode: Adapter = {
  program: 'opencode',
  title: 'opencode',
  otherNames: /^(opencode\.exe|\.opencode)$/,
  // opencode itself replaces {env:…}. The user's own value of the variable comes first.
  script: `t_is_other_use() { t_has '${OTHER_USES}' "$@"; }
t_continue() {
  export TUNDRA_AGENT_PLUGIN="file://$t_scripts/opencode-plugin.js"
  [ -n "\${OPENCODE_CONFIG_CONTENT-}" ] || export OPENCODE_CONFIG_CONTENT='{"plugin":["{env:TUNDRA_AGENT_PLUGIN}"]}'
  t_run "$@"
}`,
  files: { 'opencode-plugin.js': plugin },
  flags: {
    valued:
      '--log-level --port --hostname --mdns-domain -m --model -s --session --prompt --agent --replay-limit',
    lists: '--cors',
    once: '-c --continue -s --session --fork --prompt',
    unresumable: '--pure',
    keepsOperands: true,
  },
  promptOption: '--prompt',
  status: ({ events, title }) =>
    events.status === 'unknown' && events.isHooked && title ? 'done' : events.status,
  conversationIn: ({ args }) => (args.includes('--fork') ? null : idAfter(args, '-s --session', /^ses_\w+$/)),
  resumeArguments: (conversation, flags) => ['--session', conversation, ...flags],
  // The box has an empty row above and below the text, and then a row that names the model.
  isInputEmpty(screen) {
    const rows = plainRows(screen)
    const edge = screen.cursorX - 3
    const inBox = (offset: number): string => (rows[screen.cursorY + offset] ?? '').slice(edge)
    const isBlank = (offset: number): boolean => /^┃( {40}|$)/.test(inBox(offset))
    return [-1, 0, 1].every(isBlank) && !inBox(-2).startsWith('┃') && inBox(3).startsWith('╹')
  },
}
