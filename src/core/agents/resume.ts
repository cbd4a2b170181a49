import { randomInt } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'
import { join as shellJoin, quote } from 'shlex'
import { readShellStatuses } from '../activity/shell-integration'
import { untilLineEditor } from '../activity/terminal-state'
import type { Host } from '../hosts/host'
import { isLive, type LiveSession, type Locked, type Session } from '../model/session'
import { poll } from '../scheduling/poll'
import { cacheKind } from '../storage/caches'
import { sendText } from '../tmux/input'
import { listPanes } from '../tmux/panes'
import { TmuxServer } from '../tmux/server'
import { flagAmong, repeatedFlags } from './adapters/adapter'
import { type Agent, awaitsResume, readAgent } from './agent'
import { findHolder, type Holder } from './elsewhere'
import { dialogRows, readInputScreen } from './signals/input-box'
import { agentFile } from './signals/records'

/** How many CLIs may resume at once on a host. Each takes a core for a few seconds to start. */
export const MOST_AT_ONCE = 3
const READY_MS = 55_000
const LOOK_MS = 100
/** How many checks in a row must find it ready: a CLI draws its input box a moment before it reads keys. */
const STEADY_LOOKS = 3
/** How many in a row must find a dialog: a conversation that is being drawn may hold a menu, and has no input box yet. */
const DIALOG_LOOKS = 10
const MOST_QUOTED = 500
const PROMPT_MS = 20_000

const lastSlots = cacheKind<number>(1)

/** Which of the host's locks for resuming to wait for. Each process takes them in turn, from a random first one. */
function nextSlot({ caches }: TmuxServer): number {
  const slots = caches.of(lastSlots)
  const slot = ((slots.get('resume') ?? randomInt(MOST_AT_ONCE)) + 1) % MOST_AT_ONCE
  slots.set('resume', slot)
  return slot
}

function resumeArguments({ adapter, run, conversationId }: Agent): string[] {
  return adapter.resumeArguments(conversationId ?? '', repeatedFlags(run.args, adapter.flags), run)
}

/** What the user would type to resume it. */
function resumeCommand(agent: Agent): string {
  const command = shellJoin([agent.run.program, ...resumeArguments(agent)])
  return agent.worktree ? `cd ${quote(agent.worktree)} && ${command}` : command
}

/** With `staysHibernated`, a launcher that a woken shell starts holds the terminal as if the CLI had just hibernated. */
export function writeResumePlan(session: Session, agent: Agent, staysHibernated = false): Promise<void> {
  const { program, cwd, template, args } = agent.run
  const variables = {
    program,
    folder: cwd,
    worktree: agent.worktree ?? '',
    template,
    conversation: agent.conversationId ?? '',
    original: shellJoin(args),
    arguments: shellJoin(resumeArguments(agent)),
    hint: resumeCommand(agent).replace(/\p{Cc}/gu, ' '),
    rests: staysHibernated ? '1' : '',
  }
  const lines = Object.entries(variables).map(([name, value]) => `t_${name}=${quote(value)}\n`)
  return session.server.host.writeFile(agentFile(session, 'resume'), lines.join(''))
}

/** The CLI has started, but what is typed would go to a dialog and not to its input box. */
export class AgentAsksError extends Error {}

export class OpenElsewhereError extends Error {
  constructor(
    { adapter }: Agent,
    readonly holder: Holder,
  ) {
    const place = holder.session ? `in session ${holder.session}` : 'outside Tundra'
    super(
      `${adapter.title} was not resumed, because its conversation is already open ${place} (pid ${holder.pid}). Go on there, or quit that one first.`,
    )
  }
}

const notResumed = (agent: Agent, problem: string): Error =>
  new Error(`${agent.adapter.title} did not resume: ${problem}. To try by hand: ${resumeCommand(agent)}`)

/** Names text that could not be typed, so that it is not lost with the attempt. */
export function quoteUnsent(text: string): string {
  const line = text.replace(/[\r\n]+$/, '')
  const more = line.length > MOST_QUOTED ? ` and ${line.length - MOST_QUOTED} more characters` : ''
  return line && `\nNot sent: ${JSON.stringify(line.slice(0, MOST_QUOTED))}${more}`
}

/** Resolves once the CLI takes keys. `oldRows` looked like a dialog before it started, and so are none. */
async function untilReady(session: LiveSession, before: Agent, oldRows: string[]): Promise<void> {
  const { title } = before.adapter
  const deadline = performance.now() + READY_MS
  let [hasStarted, readyLooks, dialogLooks] = [false, 0, 0]
  for (; performance.now() < deadline; await setTimeout(LOOK_MS)) {
    const [pane = null] = await listPanes(session.server, session.id)
    const fresh = { ...session, pane }
    if (!isLive(fresh)) throw notResumed(before, 'its terminal has ended')
    const agent = await readAgent(fresh)
    if (!hasStarted) {
      // The phase is read before the events, so the look that first sees the launch may hold the phase before it.
      hasStarted = agent !== null && agent.events.launches > before.events.launches
      continue
    }
    if (agent?.phase !== 'running') throw notResumed(before, 'it exited, and its terminal shows why')
    const [{ adapter, status }, screen] = [agent, await readInputScreen(fresh)]
    const hasBox = adapter.isInputEmpty(screen)
    // No hook or status tells of a dialog that comes before the conversation is loaded.
    dialogLooks = !hasBox && dialogRows(screen).some((row) => !oldRows.includes(row)) ? dialogLooks + 1 : 0
    if (status === 'needs-you' || dialogLooks === DIALOG_LOOKS)
      throw new AgentAsksError(
        `${title} has started, and is asking something first. Answer it in its terminal.`,
      )
    readyLooks = hasBox && status !== 'working' && !adapter.isLoading?.(screen) ? readyLooks + 1 : 0
    if (readyLooks === STEADY_LOOKS) return
  }
  if (!hasStarted) throw notResumed(before, `it had not started after ${READY_MS / 1000} s`)
  throw new AgentAsksError(
    `${title} has started, but showed no empty input box in ${READY_MS / 1000} s. Look at its terminal.`,
  )
}

/** Adds the folder that an option made for it. Gives an error instead if a resume would put it in any other. */
async function withWorktree(host: Host, agent: Agent): Promise<Agent | Error> {
  const { adapter, run, conversationId } = agent
  if (repeatsBareWorktree(agent))
    return notResumed(agent, 'it was started with --worktree and no name, which would make another worktree')
  const flag = flagAmong(run.args, adapter.flags.newFolder)
  if (!flag) return agent
  const worktree = await adapter.findFolder?.(host, run, conversationId ?? '')
  if (!worktree) return notResumed(agent, `the folder that ${flag} made for it is not known`)
  if ((await host.stat([worktree]))[0]?.kind !== 'directory')
    return notResumed(agent, `its folder ${worktree} no longer exists`)
  return adapter.returnsToFolder ? agent : { ...agent, worktree }
}

async function startCli(session: LiveSession, agent: Agent): Promise<void> {
  const { server, pane } = session
  const wasAsleep = agent.phase === 'asleep'
  const isAtPrompt = async (): Promise<boolean | undefined> =>
    (await readShellStatuses([session]))[0]?.atPrompt
  // The wait for a turn may have been long.
  if (!wasAsleep && !awaitsResume(await readAgent(session)))
    throw notResumed(agent, 'its terminal is being used for something else')
  if (wasAsleep && !(await poll(isAtPrompt, PROMPT_MS)))
    throw notResumed(agent, 'the shell did not reach its prompt')

  if (wasAsleep) await untilLineEditor(server.host, pane.tty)
  const holder = await findHolder(session, agent)
  const plan = holder ? new OpenElsewhereError(agent, holder) : await withWorktree(server.host, agent)
  const isRefused = plan instanceof Error
  await writeResumePlan(session, isRefused ? agent : plan, isRefused)
  const oldRows = dialogRows(await readInputScreen(session))
  if (wasAsleep) await server.run(sendText(pane.id, ' tundra_resume\r'))
  else if (!isRefused) await server.run(sendText(pane.id, '\r'))
  if (isRefused) {
    await poll(async () => awaitsResume(await readAgent(session)), PROMPT_MS)
    throw plan
  }
  await untilReady(session, plan, oldRows)
  await server.host.remove([agentFile(session, 'resume')])
}

/**
 * Resolves once the CLI takes keys, and rejects if it does not, quoting the text that is `waiting` to be typed.
 * When that is `null` nothing is to be typed, so a CLI that opens a dialog has resumed well enough.
 * `agent` was read before the session was woken, if it was asleep.
 */
export async function resume(
  session: Locked<LiveSession>,
  agent: Agent,
  waiting: string | null = '',
): Promise<void> {
  const { host } = session.server
  try {
    // Two terminals may be hibernated on one conversation, and the second must see that the first has resumed it.
    await host.withLock(`conversation-${agent.conversationId}`, () =>
      host.withLock(`resume-${nextSlot(session.server)}`, () => startCli(session, agent)),
    )
  } catch (error) {
    if (error instanceof AgentAsksError && waiting === null) return
    if (error instanceof Error) error.message += quoteUnsent(waiting ?? '')
    throw error
  }
}

/** A custom agent's options are all repeated, and nothing tells which folder this one made. */
export function repeatsBareWorktree({ adapter, run }: Agent): boolean {
  const flags = repeatedFlags(run.args, adapter.flags)
  return flags.some((word, at) => word === '--worktree' && (flags[at + 1] ?? '-').startsWith('-'))
}
