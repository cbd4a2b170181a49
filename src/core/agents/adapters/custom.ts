import { quote, split } from 'shlex'
import type { CustomAgent } from '../../../shared/settings'
import { showsOnlyMark } from '../signals/input-box'
import { type Adapter, type AgentStatus, repeatedFlags } from './adapter'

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
    flags: { valued: null, once: '--fork --fork-session' },
    readsOutput: true,
    status: ({ events, output }) => reportedStatus(output) ?? events.status,
    conversationIn: ({ chosenId }) => chosenId || null,
    resumeArguments(conversation, flags, { template }) {
      const words = split(template).map((word) => word.replaceAll(ID, conversation))
      // They are among the user's options if the conversation was resumed by hand.
      const once = words.map((word) => word.split('=')[0]).join(' ')
      return [...words.slice(1), ...repeatedFlags(flags, { valued: null, once })]
    },
    isInputEmpty: (screen) => showsOnlyMark(screen, /^\s*[>❯›»$#%:]+$/),
  }
}

/** Shell code that succeeds, and sets the conversation, if the arguments start as those of `resume` do. */
function matchResume(resume: string): string {
  const [, ...words] = split(resume)
  const tests = words.map((word, at) => {
    const [given, pieces] = [`"\${${at + 1}-}"`, word.split(ID).map((piece) => piece && quote(piece))]
    const test = `case ${given} in ${pieces.join('?*') || "''"}) ;; *) return 1 ;; esac`
    const id = `t_word=${given}; t_word=\${t_word#${pieces[0]}}; t_word=\${t_word%${pieces.at(-1)}}`
    return pieces.length > 1 ? `${test}; ${id}` : test
  })
  return `${tests.join('\n')}\ncase $t_word in -* | *[!A-Za-z0-9_.:-]*) return 1 ;; esac; t_conversation=$t_word`
}

export function declaredAdapter({ command, resume }: CustomAgent): Adapter {
  const [program = '', ...args] = split(command)
  const words = args.map((word) => word.split(ID).map(quote).join('"$t_conversation"'))
  const newId = command.includes(ID) ? 't_conversation=$(t_new_id "")' : ':'
  const script = `t_is_resume() { ${matchResume(resume)}; }
t_prepare() { t_template=${quote(resume)}; t_is_resume "$@" || ${newId}; }
t_start() { if t_is_resume "$@"; then t_run "$@"; else t_run ${words.join(' ')} "$@"; fi; }`
  return customAdapter(program, script)
}
