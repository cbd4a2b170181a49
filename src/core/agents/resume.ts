import { randomInt } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'
import { join as shellJoin, quote } from 'shlex'
import { readShellStatuses } from '../activity/shell-state'
import { poll } from '../poll'
import { readProcesses } from '../processes/process-table'
import { isLive, type LiveSession, type Session } from '../sessions/session'
import { sendText } from '../tmux/input'
import { listPanes } from '../tmux/panes'
import { type Agent, isResting, readAgent } from './agent'
import { repeatedFlags } from './arguments'
import { readInputScreen } from './input-box'
import { agentFile } from './run-record'

/** A CLI takes a core for a few seconds to start. */
export const MOST_AT_ONCE = 3
const READY_MS = 55_000
const LOOK_MS = 100
/** How many looks running must find it ready: a CLI draws its input box a moment before it reads keys. */
const STEADY_LOOKS = 3
const PROMPT_MS = 20_000

let turn = randomInt(MOST_AT_ONCE)

function resumeArguments({ adapter, run, conversationId }: Agent): string[] {
  return adapter.resumeArguments(conversationId ?? '', repeatedFlags(run.args, adapter.flags), run)
}

/** What the user would type to resume it. */
const resumeCommand = (agent: Agent): string => shellJoin([agent.run.program, ...resumeArguments(agent)])

export function writeResumePlan(session: Session, agent: Agent): Promise<void> {
  const { program, cwd, template, args } = agent.run
  const variables = {
    program,
    folder: cwd,
    template,
    conversation: agent.conversationId ?? '',
    original: shellJoin(args),
    arguments: shellJoin(resumeArguments(agent)),
    hint: resumeCommand(agent).replace(/\p{Cc}/gu, ' '),
  }
  const lines = Object.entries(variables).map(([name, value]) => `t_${name}=${quote(value)}\n`)
  return session.server.host.writeFile(agentFile(session, 'resume'), lines.join(''))
}

/** Resolves to what went wrong, or to `null` once the CLI takes keys. */
async function untilReady(session: LiveSession, before: Agent): Promise<string | null> {
  const deadline = performance.now() + READY_MS
  let hasStarted = false
  for (let steady = 0; performance.now() < deadline; await setTimeout(LOOK_MS)) {
    const [pane = null] = await listPanes(session.server, session.id)
    const fresh = { ...session, pane }
    if (!isLive(fresh)) return 'its terminal has ended'
    const agent = await readAgent(fresh)
    hasStarted ||= agent !== null && agent.events.launches > before.events.launches
    if (!hasStarted) continue
    if (agent?.phase !== 'running') return 'it exited, and its terminal shows why'
    if (agent.status === 'needs-you') return 'it is asking something first'
    const [{ adapter }, screen] = [agent, await readInputScreen(fresh)]
    const isReady = agent.status !== 'working' && adapter.isInputEmpty(screen) && !adapter.isLoading?.(screen)
    steady = isReady ? steady + 1 : 0
    if (steady === STEADY_LOOKS) return null
  }
  return `it was not ready after ${READY_MS / 1000} s`
}

/**
 * Resolves once the CLI takes keys, and rejects if it does not. `agent` was read before the session was woken,
 * if it was asleep. Call it inside `withSession`.
 */
export async function resume(session: LiveSession, agent: Agent): Promise<void> {
  const { server, pane } = session
  const problem = await server.host.withLock(`resume-${turn++ % MOST_AT_ONCE}`, async () => {
    await writeResumePlan(session, agent)
    const isAtPrompt = async (): Promise<boolean | undefined> =>
      (await readShellStatuses([session]))[0]?.atPrompt
    if (agent.phase !== 'asleep') {
      // The wait for a turn may have been long.
      if (!isResting(await readAgent(session))) return 'its terminal is being used for something else'
    } else if (!(await poll(isAtPrompt, PROMPT_MS))) return 'the shell did not reach its prompt'
    await server.run(sendText(pane.id, agent.phase === 'asleep' ? ' tundra_resume\r' : '\r'))
    return untilReady(session, agent)
  })
  if (problem) {
    throw new Error(
      `${agent.adapter.title} did not resume: ${problem}. To try by hand: ${resumeCommand(agent)}`,
    )
  }
  await server.host.remove([agentFile(session, 'resume')])
}

/** Gives up a resting agent, so that the session is a plain shell again. Call it inside `withSession`. */
export async function dismissAgent(session: Session): Promise<void> {
  const agent = await readAgent(session)
  if (!agent || !isResting(agent)) return
  const { host } = session.server
  if (isLive(session)) {
    const pids = [agent.run.launcherPid]
    await host.signal(pids, 'SIGINT')
    await poll(async () => (await readProcesses(host, pids)).size === 0, PROMPT_MS)
  }
  await host.remove([agentFile(session, 'run')])
}
