import { basename } from 'node:path'
import { join as shellJoin } from 'shlex'
import type { SessionState, SessionSummary } from '../../shared/session'
import { readActivities } from '../activity/activity'
import type { Activity } from '../activity/decide-waiting'
import { type Agent, readAgents, summarizeAgent, unlaunchedAdapter } from '../agents/agent'
import { mapInSlices } from '../scheduling/slices'
import { readFolders } from './folder'
import { isLive, pidOf, runtimeOf, type Session } from './session'

export interface DescribedSession extends Session {
  activity: Activity | null
  agent: Agent | null
  /** What runs in the foreground, or ran last. */
  program: string
  summary: SessionSummary
}

function folderName(cwd: string, home: string): string {
  return cwd === home ? '~' : basename(cwd) || cwd
}

function programOf(session: Session, shell: string): string {
  const { record } = session
  // A command shares the wrapper's process group, so tmux would name the wrapper.
  if (!record.runsShell) return basename(record.command?.[0] ?? '')
  return (isLive(session) && session.pane.program) || basename(shell)
}

/** An agent always takes keys, so only it can say whether it waits. */
function withAgent(activity: Activity | null, agent: Agent | null): Activity | null {
  if (!activity || !agent || agent.status === 'unknown') return activity
  const state = agent.status === 'working' ? 'running' : 'waiting'
  return { state, question: null, needsAnswer: agent.status === 'needs-you' }
}

/** The session's public fields, given those that its record does not hold. */
export function summaryOf(
  session: Session,
  { program, cwd, state, agent }: Pick<SessionSummary, 'cwd' | 'state' | 'agent'> & { program: string },
  now = Date.now(),
): SessionSummary {
  const { id, record, ended, server } = session
  return {
    id,
    name: record.name ?? `${program} · ${folderName(cwd, server.info.home)}`,
    pid: pidOf(session),
    command: shellJoin(record.command ?? [record.shell ?? server.info.shell]),
    cwd,
    host: record.host,
    state,
    waitingForInput: state === 'idle' || state === 'waiting',
    exitCode: ended?.exitCode ?? null,
    startedAt: new Date(record.startedAt).toISOString(),
    runtimeMs: runtimeOf(session, now),
    agent,
  }
}

function describe(
  session: Session,
  seen: Activity | null,
  agent: Agent | null,
  cwd: string,
  now: number,
): DescribedSession {
  const { ended, outage, record, server } = session
  const activity = withAgent(seen, agent)
  const awake = agent && agent.phase !== 'running' ? 'hibernated' : activity?.state
  const state: SessionState = (activity && awake) ?? (ended ? 'exited' : outage ? 'unknown' : 'asleep')
  const program =
    (agent?.adapter ?? unlaunchedAdapter(session))?.program ??
    programOf(session, record.shell ?? server.info.shell)
  const summary = summaryOf(session, { program, cwd, state, agent: summarizeAgent(session, agent) }, now)
  return { ...session, activity, agent, program, summary }
}

/** Adds what each session is doing. All must be on one host. */
export async function describeSessions(sessions: Session[]): Promise<DescribedSession[]> {
  const live = sessions.filter(isLive)
  const [activities, folders] = await Promise.all([readActivities(live), readFolders(sessions)])
  const activityOf = new Map(live.map(({ id }, at) => [id, activities[at]]))
  const agents = await readAgents(sessions.filter(({ id }) => activityOf.get(id)?.state !== 'idle'))
  const now = Date.now()
  return mapInSlices(sessions, (session, at) =>
    describe(session, activityOf.get(session.id) ?? null, agents.get(session.id) ?? null, folders[at]!, now),
  )
}

export async function summarize(session: Session): Promise<SessionSummary> {
  return (await describeSessions([session]))[0]!.summary
}
