import { quote, split } from 'shlex'
import type { CustomAgent } from '../../../shared/settings'
import type { Adapter, AgentStatus } from '../adapter'
import { showsOnlyMark } from '../input-box'

const ID = '{id}'
const STATUSES: Partial<Record<string, AgentStatus>> = {
  idle: 'done',
  done: 'done',
  error: 'done',
  working: 'working',
  blocked: 'needs-you',
}

/** The state in the last OSC 7501 that is about the whole program. */
function reportedStatus(output: string): AgentStatus | undefined {
  const reports = [...output.matchAll(/\x1b\]7501;([^\x07\x1b]*)[\x07\x1b]/g)].map(([, body]) => `:${body}`)
  const last = reports.findLast((body) => body.includes(':state=') && !body.includes(':id='))
  return last === undefined ? undefined : (STATUSES[/:state=(\w+)/.exec(last)?.[1] ?? ''] ?? 'unknown')
}

/** All that a running custom agent needs is in its record, so a change of settings does not affect it. */
export function customAdapter(program: string, script = ''): Adapter {
  return {
    program,
    title: program,
    script,
    flags: { valued: null },
    readsOutput: true,
    status: ({ events, output }) => reportedStatus(output) ?? events.status,
    conversationIn: ({ chosenId }) => chosenId || null,
    resumeArguments(conversation, flags, { template }) {
      const words = split(template).map((word) => word.replaceAll(ID, conversation))
      return [...words.slice(1), ...flags]
    },
    isInputEmpty: (screen) => showsOnlyMark(screen, /^\s*[>❯›»$#%:]+$/),
  }
}

export function declaredAdapter({ command, resume }: CustomAgent): Adapter {
  const [program = '', ...args] = split(command)
  const words = args.map((word) => word.split(ID).map(quote).join('"$t_conversation"'))
  const id = command.includes(ID) ? 't_conversation=$(t_new_id "");' : ''
  const script = `t_prepare() { ${id} t_template=${quote(resume)}; }\nt_start() { t_run ${words.join(' ')} "$@"; }`
  return customAdapter(program, script)
}
