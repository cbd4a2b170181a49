import { readSessionPrograms } from '../activity/session-programs'
import { poll } from '../scheduling/poll'
import type { ProcessInfo } from '../processes/process-table'
import { survivors } from '../processes/terminate'
import type { LiveSession } from '../sessions/session'
import { printable, withoutTrailingBlanks } from '../tmux/snapshot'
import { readAgent } from './agent'
import { sortProcesses } from './agent-processes'
import { whyUnresumable } from './guards'
import { readInputScreen } from './input-box'
import { writeResumePlan } from './resume'
import { agentFile } from './run-record'

const QUIT_MS = 10_000
const HELPER_GRACE_MS = 1000

/** Codex leaves these on when it is sent a signal: focus, mouse and paste reports, and its keyboard modes. */
const RESET_MODES =
  '\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1004l\x1b[?1006l\x1b[?2004l\x1b[<u\x1b[>4;0m\x1b[?25h\x1b[0m'

/** Bytes that put the CLI's last screen in place of whatever it prints as it quits. */
async function takePicture(session: LiveSession): Promise<string> {
  const { rows } = await readInputScreen(session)
  const text = withoutTrailingBlanks(printable(rows.join('\n')))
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
 * A CLI that does not quit is left running. Call it inside `withSession`.
 */
export async function hibernate(session: LiveSession, quitMs = QUIT_MS): Promise<void> {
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
