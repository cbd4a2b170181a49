import { type Program, readSessionPrograms } from '../activity/programs'
import type { Host } from '../hosts/host'
import type { LiveSession, Locked } from '../model/session'
import { treesOf } from '../processes/ownership'
import { type ProcessInfo, readVariable } from '../processes/process-table'
import { survivors } from '../processes/terminate'
import { poll } from '../scheduling/poll'
import { printable } from '../tmux/captured-rows'
import { withoutTrailingBlanks } from '../tmux/snapshot'
import { flagAmong } from './adapters/adapter'
import { type Agent, readAgent } from './agent'
import { repeatsBareWorktree, writeResumePlan } from './resume'
import { readInputScreen } from './signals/input-box'
import { agentFile } from './signals/records'

export interface AgentProcesses<P> {
  cli: P | undefined
  /** The rest of the CLI, and its MCP and language servers. */
  helpers: P[]
  /** Commands that it started and left running. */
  jobs: P[]
}

/** Sorts a session's programs. A CLI gives each command a process group of its own, and keeps helpers in its own. */
async function sortProcesses<P extends ProcessInfo>(
  host: Host,
  { run, events, adapter }: Agent,
  programs: P[],
): Promise<AgentProcesses<P>> {
  const tree = treesOf(new Map(programs.map((entry) => [entry.pid, entry])))
  const pidsUnder = (roots: P[]): Set<number> => new Set(roots.flatMap(tree).map(({ pid }) => pid))
  const cli = programs.find(({ pid, parent }) => pid === events.pid && parent === run.launcherPid)
  if (!cli) return { cli, helpers: [], jobs: [] }

  const family = pidsUnder([cli])
  const inGroup = new Set(
    programs.filter(({ pid, group }) => family.has(pid) && group === cli.group).map(({ pid }) => pid),
  )
  const apart = programs.filter(({ pid, parent }) => inGroup.has(parent) && !inGroup.has(pid))
  const pids = apart.map(({ pid }) => pid)
  const names = adapter.commandVariable ? [adapter.commandVariable, 'TUNDRA_SESSION'] : []
  const marks = await Promise.all(names.map((name) => readVariable(host, pids, name)))
  const servers = pidsUnder(apart.filter((_, at) => names.length > 0 && marks.every((values) => !values[at])))

  // The shell's own background jobs do not depend on the CLI. An orphan may.
  const ofShell = pidsUnder(programs.filter(({ parent }) => parent === run.shellPid))
  const isHelper = ({ pid }: P): boolean => inGroup.has(pid) || servers.has(pid)
  return {
    cli,
    helpers: programs.filter((entry) => entry !== cli && isHelper(entry)),
    jobs: programs.filter((entry) => !isHelper(entry) && (family.has(entry.pid) || !ofShell.has(entry.pid))),
  }
}

/** Why the conversation could not be brought back, if it could not. Not even the user can override this. */
async function whyUnresumable(session: LiveSession, agent: Agent): Promise<string | null> {
  const { adapter, run, conversationId, events } = agent
  const flag = flagAmong(run.args, adapter.flags.unresumable)
  if (flag) return `${adapter.title} was started with ${flag}, which rules out resuming it`
  const maker = repeatsBareWorktree(agent) ? '--worktree' : flagAmong(run.args, adapter.flags.newFolder)
  if (maker) return `${adapter.title} was started with ${maker}, and may remove that folder when it quits`
  if (!conversationId) {
    return events.isHooked
      ? `${adapter.title} has no conversation to resume yet`
      : `${adapter.title} has not said which conversation it is in`
  }
  const doubt = await adapter.doubtConversation?.(
    session.server.host,
    run,
    conversationId,
    agentFile(session, 'run'),
  )
  return doubt ? `${adapter.title} ${doubt}` : null
}

function reportedWork({ status, events }: Agent): string | null {
  if (status === 'working') return 'is working'
  if (status === 'needs-you') return 'is waiting for your answer'
  if (status === 'unknown') return 'has not said what it is doing'
  if (events.childTasks.length > 0) return 'has a child task running'
  if (events.hasBackgroundTask) return 'has a background task'
  return events.hasSchedule ? 'has a scheduled task' : null
}

/** What quitting a running CLI would lose; `null` if nothing. The cheap checks come first. */
export async function whyKept(
  session: LiveSession,
  agent: Agent,
  programs: Program[],
): Promise<string | null> {
  const { title } = agent.adapter
  const work = reportedWork(agent)
  if (work) return `${title} ${work}`
  const { cli, jobs } = await sortProcesses(session.server.host, agent, programs)
  if (!cli) return `the process of ${title} could not be found`
  if (jobs.length > 0) return `${title} has ${jobs.at(-1)!.title} running in the background`
  const unresumable = await whyUnresumable(session, agent)
  if (unresumable) return unresumable
  return agent.adapter.isInputEmpty(await readInputScreen(session))
    ? null
    : `${title} has a draft or a dialog open`
}

const QUIT_MS = 10_000
const HELPER_GRACE_MS = 1000

/** Codex leaves these on when it is sent a signal: focus, mouse and paste reports, and its keyboard modes. */
const RESET_MODES =
  '\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l\x1b[?2004l\x1b[<u\x1b[>4;0m\x1b[?25h\x1b[0m'

/** Bytes that put the CLI's last screen in place of whatever it prints as it quits. */
async function takePicture(session: LiveSession): Promise<string> {
  const { rows } = await readInputScreen(session)
  const text = withoutTrailingBlanks(printable(rows.join('\r\n')))
  const start = session.pane.alternateScreen ? '\x1b[?1049l\r' : '\x1b[H'
  return `${RESET_MODES}${start}\x1b[J${text}\x1b[0m\r\n`
}

async function endHelpers({ server: { host } }: LiveSession, helpers: ProcessInfo[]): Promise<void> {
  const living = async (): Promise<number[]> => (await survivors(host, helpers)).map(({ pid }) => pid)
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    await host.signal(await living(), signal)
    if (await poll(async () => (await living()).length === 0, HELPER_GRACE_MS)) return
  }
}

/**
 * Quits the session's agent CLI, and leaves its last screen. The caller decides whether work would be lost.
 * A CLI that does not quit is left running.
 */
export async function hibernate(session: Locked<LiveSession>, quitMs = QUIT_MS): Promise<void> {
  const { host } = session.server
  const agent = await readAgent(session)
  if (!agent) throw new Error('It has no agent that was started by name at its prompt')
  if (agent.phase !== 'running') return
  const unresumable = await whyUnresumable(session, agent)
  if (unresumable) throw new Error(unresumable)
  const [found] = await readSessionPrograms([session])
  const { cli, helpers } = await sortProcesses(host, agent, found!.programs)
  if (!cli) throw new Error(`The process of ${agent.adapter.title} could not be found`)

  await writeResumePlan(session, agent)
  await host.writeFile(agentFile(session, 'picture'), await takePicture(session))
  await host.signal([cli.pid], 'SIGTERM')
  const hasQuit = async (): Promise<boolean> => (await survivors(host, [cli])).length === 0
  if (!(await poll(hasQuit, quitMs))) {
    await host.remove([agentFile(session, 'resume')])
    throw new Error(`${agent.adapter.title} did not quit when asked, so it was left running`)
  }
  await endHelpers(session, helpers)
  await poll(async () => (await readAgent(session))?.phase !== 'running', quitMs)
}
