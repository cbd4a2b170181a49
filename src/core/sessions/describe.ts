import { basename } from 'node:path'
import { join as shellJoin } from 'shlex'
import { summarizeMark } from '../../shared/on-demand'
import type { HostId, Outage, SessionId, SessionState, SessionSummary } from '../../shared/session'
import type { SessionView } from '../../shared/session-view'
import { readActivities } from '../activity/activity'
import { type Activity, RUNNING } from '../activity/decide-waiting'
import { readShellStatuses, type ShellStatus } from '../activity/shell-integration'
import { type LastRun, meaningfulTitle, readLastRuns } from '../activity/titles'
import { type Agent, readAgentsAndQuestions, summarizeAgent, unlaunchedAdapter } from '../agents/agent'
import { readRunRecords } from '../agents/signals/records'
import type { Installation } from '../installation'
import {
  isLive,
  type LiveSession,
  mapByHost,
  pauseOf,
  pidOf,
  runtimeOf,
  type Session,
  type SessionRecord,
} from '../model/session'
import { isServerAsleep } from '../on-demand/placeholder'
import { readProcesses } from '../processes/process-table'
import { mapInSlices } from '../scheduling/slices'
import { sessionDir } from '../storage/data-dir'
import type { TmuxServer } from '../tmux/server'
import { readRecords } from './record'
import { isBeingCreated } from './starting'

/** Holds the shell's pid, how many commands it had started, and the folder, with a NUL between them. */
const folderFile = ({ dir }: Session): string => `${dir}/last-folder`
const stampOf = ({ shellPid, commandCount }: ShellStatus): string => `${shellPid}\0${commandCount}\0`

/** A shell records its folder only at a prompt, so it misses the `cd` of `cd other; make`. Call this before it goes. */
export async function saveFolder(session: Session): Promise<void> {
  const [[status], [folder]] = await Promise.all([readShellStatuses([session]), readFolders([session])])
  if (status && status.cwd !== folder)
    await session.server.host.writeFile(folderFile(session), `${stampOf(status)}${folder}`)
}

/** Where each session is, or last was. After a reboot only its own files know. */
export async function readFolders(sessions: Session[]): Promise<string[]> {
  const gone = sessions.filter(({ record, pane }) => record.runsShell && !pane?.cwd)
  const [statuses, runs, saved] = await Promise.all([
    readShellStatuses(gone),
    readRunRecords(gone),
    mapByHost(gone, ({ host }, own) => host.readFiles(own.map(folderFile))),
  ])
  const recorded = new Map(
    gone.map(({ id }, at) => {
      const [status, text] = [statuses[at], saved[at]]
      const latest = status && text?.startsWith(stampOf(status)) && text.slice(stampOf(status).length)
      return [id, latest || runs[at]?.cwd || status?.cwd]
    }),
  )
  return sessions.map(
    ({ id, record, pane }) => (record.runsShell && (pane?.cwd || recorded.get(id))) || record.cwd,
  )
}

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

/**
 * A program that took its shell's place with `exec` is in the wrapper's process group, so tmux names the wrapper.
 * Gives each session with the right program in its pane.
 */
async function nameReplacements({ host }: TmuxServer, shells: LiveSession[]): Promise<LiveSession[]> {
  const table = await readProcesses(
    host,
    shells.flatMap((session) => pidOf(session) ?? []),
  )
  return shells.map((session) => {
    const own = table.get(pidOf(session) ?? 0)
    if (own?.foregroundGroup !== session.pane.pid) return session
    // A name such as "tmux: client" also says what the program is doing.
    return { ...session, pane: { ...session.pane, program: basename(own.name).split(':')[0]! } }
  })
}

function programOf(session: Session, shell: string, lastRun: LastRun | null): string {
  const { record } = session
  // A command shares the wrapper's process group, so tmux would name the wrapper.
  if (!record.runsShell) return basename(record.command?.[0] ?? '')
  return (isLive(session) ? session.pane.program : !session.ended && lastRun?.program) || basename(shell)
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
  {
    program,
    title,
    cwd,
    state,
    agent,
  }: Pick<SessionSummary, 'title' | 'cwd' | 'state' | 'agent'> & { program: string },
  now = Date.now(),
): SessionSummary {
  const { id, record, ended, server } = session
  const pause = pauseOf(session)
  return {
    id,
    name: record.name ?? `${program} · ${folderName(cwd, server.info.home)}`,
    title,
    pid: state === 'asleep' ? null : pidOf(session),
    command: shellJoin(record.command ?? [record.shell ?? server.info.shell]),
    cwd,
    host: record.host,
    state,
    waitingForInput: state === 'idle' || state === 'waiting',
    exitCode: ended?.exitCode ?? null,
    startedAt: new Date(record.startedAt).toISOString(),
    runtimeMs: runtimeOf(session, now),
    agent,
    paused: pause !== null,
    pauseReason: pause?.reason ?? null,
    memoryLimitMiB: record.memoryLimitMiB ?? null,
    ...(record.onDemand && { onDemand: summarizeMark(record.onDemand) }),
  }
}

function describe(
  session: Session,
  seen: Activity | null,
  agent: Agent | null,
  cwd: string,
  hasPlaceholder: boolean,
  lastRun: LastRun | null,
  now: number,
): DescribedSession {
  const { ended, outage, record, server } = session
  // Neither a paused program nor a server's placeholder waits for input, nor does the prompt before a placeholder.
  const isHeld = pauseOf(session) !== null || hasPlaceholder || record.onDemand?.phase === 'stopping'
  const activity = seen && isHeld ? RUNNING : withAgent(seen, agent)
  const resting = hasPlaceholder ? 'asleep' : agent && agent.phase !== 'running' && 'hibernated'
  const awake = resting || activity?.state
  const state: SessionState = (activity && awake) ?? (ended ? 'exited' : outage ? 'unknown' : 'asleep')
  const shell = record.shell ?? server.info.shell
  const program =
    (agent?.adapter ?? unlaunchedAdapter(session))?.program ??
    (hasPlaceholder ? record.onDemand?.program : undefined) ??
    programOf(session, shell, lastRun)
  const title =
    isLive(session) && state !== 'hibernated'
      ? meaningfulTitle(session.pane.title, { hostName: session.pane.hostName, shell, program, cwd })
      : (lastRun?.title ?? null)
  const summary = summaryOf(
    session,
    { program, title, cwd, state, agent: summarizeAgent(session, agent) },
    now,
  )
  return { ...session, activity, agent, program, summary }
}

/** Adds what each session is doing. */
export async function describeSessions(sessions: Session[]): Promise<DescribedSession[]> {
  const live = sessions.filter(isLive)
  const [activities, folders] = await Promise.all([readActivities(live), readFolders(sessions)])
  const activityOf = new Map(live.map(({ id }, at) => [id, activities[at]]))
  const agents = await readAgentsAndQuestions(
    sessions.filter(({ id }) => activityOf.get(id)?.state !== 'idle'),
  )
  const asleep = new Set<Session>()
  for (const session of live)
    if (session.record.onDemand && (await isServerAsleep(session))) asleep.add(session)
  const stopped = sessions.filter(
    (session) => !isLive(session) || (agents.get(session.id)?.phase ?? 'running') !== 'running',
  )
  const lastRuns = await readLastRuns(stopped, ({ id }) => agents.get(id)?.adapter.program)
  const lastRunOf = new Map(stopped.map(({ id }, at) => [id, lastRuns[at]]))
  const busy = live.filter(({ id, record }) => record.runsShell && activityOf.get(id)?.state !== 'idle')
  const named = new Map((await mapByHost(busy, nameReplacements)).map((session) => [session.id, session]))
  const now = Date.now()
  return mapInSlices(sessions, (session, at) =>
    describe(
      named.get(session.id) ?? session,
      activityOf.get(session.id) ?? null,
      agents.get(session.id) ?? null,
      folders[at]!,
      asleep.has(session),
      lastRunOf.get(session.id) ?? null,
      now,
    ),
  )
}

export async function summarize(session: Session): Promise<SessionSummary> {
  return (await describeSessions([session]))[0]!.summary
}

function describeFromRecord(
  server: TmuxServer,
  record: SessionRecord,
  outage: Outage,
  last: DescribedSession | undefined,
): DescribedSession {
  const { id, command } = record
  const { dataDir, shell } = server.info
  const ended = record.ended ?? (last?.record.ended ? null : last?.ended) ?? null
  const session: Session = { id, record, server, dir: sessionDir(dataDir, id), pane: null, ended, outage }
  const program = last?.program ?? basename((!record.runsShell && command?.[0]) || shell)
  const cwd = last?.summary.cwd ?? record.cwd
  const title = last?.summary.title ?? null
  const summary = summaryOf(session, {
    program,
    title,
    cwd,
    state: ended ? 'exited' : 'unknown',
    agent: null,
  })
  return { ...session, activity: null, agent: null, program, summary }
}

/** What can be said of a host's sessions without asking it: their records, and how they were last seen. */
export async function describeUnreachable(
  installation: Installation,
  host: HostId,
  outage: Outage,
  lastSeen: (id: SessionId) => DescribedSession | undefined = () => undefined,
): Promise<DescribedSession[]> {
  const records = (await readRecords(installation)).filter(
    (record) => record.host === host && !isBeingCreated(record),
  )
  if (records.length === 0) return []
  const server = await installation.server(host)
  return records.map((record) => describeFromRecord(server, record, outage, lastSeen(record.id)))
}

/** The exit codes of a shell that was ended by SIGHUP, SIGKILL or SIGTERM. */
const KILLED = [129, 137, 143]
/** A shell that fails sooner than this never started, and its terminal stays to show why. */
const START_UP_MS = 1000

function shellWasLeft({ record, ended }: DescribedSession): boolean {
  if (!record.runsShell || !ended || ended.exitCode === null || KILLED.includes(ended.exitCode)) return false
  return ended.exitCode === 0 || ended.at - record.launchedAt > START_UP_MS
}

export function viewOf(session: DescribedSession): SessionView {
  const { summary, record, pane, program, activity, agent } = session
  const { cols, rows } = pane ?? record.size
  return {
    ...summary,
    runtimeMs: runtimeOf(session),
    cols,
    rows,
    program,
    outage: session.outage ?? null,
    hasOwnName: record.name !== null,
    runsShell: record.runsShell,
    wrapperPid: pane && pane.pid !== pidOf(session) ? pane.pid : null,
    pinned: record.pinned,
    task: record.task ?? null,
    pausedBy: pauseOf(session)?.by ?? null,
    endedBecause: record.endedBecause ?? null,
    placed: record.placed,
    question: pane?.alternateScreen || agent ? null : (activity?.question ?? null),
    needsAnswer: activity?.needsAnswer ?? false,
    lastOutputAt: pane?.lastOutputAt ?? 0,
    lastBellAt: pane?.lastBellAt ?? 0,
    resumeFailed: agent?.phase === 'failed',
    shellWasLeft: shellWasLeft(session),
  }
}
