import type { Host, RunResult } from '../hosts/host'
import type { Owner } from '../processes/ownership'
import type { Processes } from '../processes/processes'
import { terminateProcesses } from '../processes/terminate'
import { rowFormat } from '../tmux/command'

export interface UserTmuxSession {
  name: string
  /** `$N`: a name as a target could be taken for a prefix, a pattern or an id. */
  target: string
  /** The first process of each living pane. */
  roots: number[]
}

const format = rowFormat(['session_id', 'session_name', 'pane_pid', 'pane_dead'])

/** The host's environment has the user's TMUX_TMPDIR and no TMUX. `-N` forbids starting a server. */
const userTmux = (host: Host, ...args: string[]): Promise<RunResult> =>
  host.run(['tmux', '-u', '-N', '-L', 'default', ...args], { timeoutMs: 3000, isBrief: true })

/** The sessions on the user's own default server; none if it is not running or does not answer. */
export async function listUserTmuxSessions(host: Host): Promise<UserTmuxSession[]> {
  const reply = await userTmux(host, 'list-panes', '-a', '-F', format.text).catch(() => null)
  const sessions = new Map<string, UserTmuxSession>()
  for (const row of format.parse(reply?.stdout.toString() ?? '')) {
    const session = sessions.get(row.session_id) ?? {
      name: row.session_name,
      target: row.session_id,
      roots: [],
    }
    if (row.pane_dead !== '1') session.roots.push(Number(row.pane_pid))
    sessions.set(row.session_id, session)
  }
  return [...sessions.values()]
}

/** Its id can be no Tundra session's, whatever the user called it. */
export const userTmuxOwner = ({ target, roots }: UserTmuxSession): Owner => ({ id: `user:${target}`, roots })

/** Ends the session with exactly this name, and its processes. Windows that another session shares stay. */
export async function endOnUserTmux(processes: Processes, name: string): Promise<void> {
  const { host } = processes
  const sessions = await listUserTmuxSessions(host)
  const session = sessions.find((candidate) => candidate.name === name)
  if (!session) throw new Error(`Your tmux server has no session named ${name}`)

  const shared = new Set(sessions.flatMap((other) => (other === session ? [] : other.roots)))
  const roots = session.roots.filter((pid) => !shared.has(pid))
  await terminateProcesses(processes, userTmuxOwner({ ...session, roots }), { hangUp: roots, spare: [] })

  // The session has usually gone with its last pane, so the listing decides and not the exit code.
  const { stderr } = await userTmux(host, 'kill-session', '-t', session.target)
  if ((await listUserTmuxSessions(host)).some(({ target }) => target === session.target)) {
    throw new Error(`Could not end ${name}: ${stderr.trim()}`)
  }
}
