// The line that a new task's terminal is given. The user's texts stay in files, so the line reads alike in every shell.
import { quote, split } from 'shlex'
import type { CustomAgent } from '../../shared/settings'
import { allAdapters } from '../agents/adapters'
import type { Adapter } from '../agents/adapters/adapter'

export interface AgentCall {
  adapter: Adapter
  options: string[]
}

/** Reads `claude --model opus`. Its words are split as a shell would, but nothing in them is expanded. */
export function parseAgent(text: string, custom: CustomAgent[]): AgentCall {
  if (/\p{Cc}/u.test(text)) throw new Error('An agent’s options cannot hold control characters')
  const [program = '', ...options] = split(text)
  const adapters = allAdapters(custom)
  const adapter = adapters.find((known) => known.program === program)
  if (adapter) return { adapter, options }
  const known = adapters.map((each) => each.program).join(', ')
  throw new Error(
    `"${program}" is not an agent that Tundra knows. Use one of ${known}, or add it to customAgents.`,
  )
}

/** Inside single quotes fish has escapes and other shells have none, so those two characters stand outside. */
const quoteForAnyShell = (word: string): string =>
  /^[\w./:,+-][\w./:,+=-]*$/.test(word) ? word : `'${word.replace(/['\\]/g, "'\\$&'")}'`

/** A CLI would take a lone word such as `update` for one of its commands. */
export const promptFile = (prompt: string): string =>
  /\s/.test(prompt.trim()) ? prompt : `${prompt.trim()} `

/** It notes how the set-up ended in `setup-exit`. A failure also goes on the attention list. */
export const setupScript = (command: string): string => `result=$TUNDRA_TASK_DIR/setup-exit
rm -f "$result"
trap : INT
printf '\\033[2mSet-up: %s\\033[0m\\n' ${quote(command)}
/bin/sh -c ${quote(command)}
code=$?
echo "$code" >"$result"
[ "$code" = 0 ] || printf '\\033]9;Set-up failed with exit code %s\\007\\nSet-up failed with exit code %s. To try again, press Up and Enter.\\n' "$code" "$code"
exit "$code"
`

/** Empty if there is nothing to run. The agent is started by its name, which is what lets it hibernate. */
export function firstLine(hasSetup: boolean, agent: AgentCall | undefined, hasPrompt: boolean): string {
  const steps = hasSetup ? ['sh "$TUNDRA_TASK_DIR/setup"'] : []
  if (agent) {
    const { program, promptOption } = agent.adapter
    const prompt = `${promptOption ? `${promptOption}=` : '-- '}"$(cat "$TUNDRA_TASK_DIR/prompt")"`
    steps.push([program, ...agent.options.map(quoteForAnyShell), ...(hasPrompt ? [prompt] : [])].join(' '))
  }
  return steps.join(' && ')
}
