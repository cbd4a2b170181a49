import { basename } from 'node:path'
import { MAX_TERMINALS } from '../../shared/limits'
import type { AgentSummary } from '../../shared/session'
import { isLive, mapByHost, type Session } from '../model/session'
import { readTail, withLog } from '../output/log'
import { readProcesses } from '../processes/process-table'
import { cacheKind } from '../storage/caches'
import type { TmuxServer } from '../tmux/server'
import { adapterFor, adapterNamed } from './adapters'
import type { Adapter, AgentStatus } from './adapters/adapter'
import { readDialog } from './signals/dialog'
import { type InputScreen, readInputScreen } from './signals/input-box'
import {
  agentFile,
  type EventState,
  foldEvents,
  NO_EVENTS,
  readRunRecords,
  type RunRecord,
} from './signals/records'

/** For each session, what the events that have been read so far add up to. */
const foldedEvents = cacheKind<{ launcherPid: number; bytes: number; state: EventState }>(MAX_TERMINALS)

/** What each run's events add up to. Only lines that are new since the last call are read. */
async function readEvents({ host, caches }: TmuxServer, runs: Found[]): Promise<EventState[]> {
  const folded = caches.of(foldedEvents)
  const paths = runs.map(({ session }) => agentFile(session, 'events-v1'))
  const files = await host.stat(paths)
  const states = runs.map(async ({ session, run: { launcherPid } }, at) => {
    const [known, size] = [folded.get(session.id), files[at]?.size ?? 0]
    const { bytes, state } =
      known?.launcherPid === launcherPid && known.bytes <= size ? known : { bytes: 0, state: NO_EVENTS }
    const added = size > bytes ? await host.readBytes(paths[at]!, bytes, size - bytes) : null
    if (!added) return state
    const whole = added.subarray(0, added.lastIndexOf('\n') + 1)
    const next = foldEvents(whole.toString(), state)
    folded.set(session.id, { launcherPid, bytes: bytes + whole.length, state: next })
    return next
  })
  return Promise.all(states)
}

const lastChanges = cacheKind<{ signs: unknown[]; at: number }>(MAX_TERMINALS)

/** When this process last saw one of these values change. At its first look it takes the time of the last output. */
function lastChange({ id, pane, server }: Session, signs: unknown[]): number {
  const changes = server.caches.of(lastChanges)
  const last = changes.get(id)
  if (last?.signs.every((sign, at) => sign === signs[at])) return last.at
  const at = last || !pane ? Date.now() : pane.lastOutputAt
  changes.set(id, { signs, at })
  return at
}

const OUTPUT_TAIL_BYTES = 64 * 1024
/** launch.sh clears the title before each run. */
const RUN_START = '\x1b]2;\x07'

/** The end of what the current run has printed. */
async function readRunOutput(session: Session): Promise<string> {
  const tail = await withLog(session, (log) => readTail(log, OUTPUT_TAIL_BYTES))
  return tail.subarray(Math.max(0, tail.lastIndexOf(RUN_START))).toString()
}

/** A session's agent CLI, running or not. */
export interface Agent {
  adapter: Adapter
  run: RunRecord
  events: EventState
  phase: RunRecord['phase'] | 'asleep'
  status: AgentStatus
  conversationId: string | null
  /** When its status last changed, or an event came; `null` unless it is running. */
  changedAt: number | null
  /** The folder to resume it in, where that is not the one that it was started in. Only a resume looks it up. */
  worktree?: string
}

interface Found {
  session: Session
  run: RunRecord
}

/** The agent runs whose launcher holds the terminal, and those of sessions that are asleep. */
async function findRuns({ host }: TmuxServer, sessions: Session[]): Promise<Found[]> {
  const shells = sessions.filter(({ record, ended }) => record.runsShell && !ended)
  const records = await readRunRecords(shells)
  const found = shells.flatMap((session, at) => (records[at] ? { session, run: records[at] } : []))
  const pids = found.flatMap(({ session, run }) => (isLive(session) ? [run.launcherPid, run.shellPid] : []))
  if (pids.length === 0) return found
  const table = await readProcesses(host, pids)
  return found.filter(({ session, run }) => {
    const [launcher, shell] = [table.get(run.launcherPid), table.get(run.shellPid)]
    return !isLive(session) || (launcher && shell && launcher.group === shell.foregroundGroup)
  })
}

export const conversationOf = (adapter: Adapter, run: RunRecord, events: EventState): string | null =>
  events.hasNamedConversation ? events.conversation : adapter.conversationIn(run)

async function describeRun(
  { session, run }: Found,
  events: EventState,
  statusFile: string | null,
): Promise<Agent> {
  const adapter = adapterFor(run.program)
  const conversationId = conversationOf(adapter, run, events)
  const agent = { adapter, run, events, conversationId, changedAt: null }
  if (!isLive(session)) return { ...agent, phase: 'asleep', status: 'done' }
  if (run.phase !== 'running') return { ...agent, phase: run.phase, status: 'done' }
  const output = adapter.readsOutput ? await readRunOutput(session) : ''
  const status = adapter.status({ events, title: session.pane.title, statusFile, output })
  return { ...agent, phase: 'running', status, changedAt: lastChange(session, [status, events]) }
}

async function readOnHost(server: TmuxServer, sessions: Session[]): Promise<(Agent | null)[]> {
  const found = await findRuns(server, sessions)
  if (found.length === 0) return sessions.map(() => null)
  const events = await readEvents(server, found)
  const paths = found.map(({ session, run }, at) => {
    const pid = isLive(session) && run.phase === 'running' && events[at]!.pid
    return pid ? adapterFor(run.program).statusFile?.(run, pid) : undefined
  })
  const texts = await server.host.readFiles(paths.filter((path) => path !== undefined))
  const agents = await Promise.all(
    found.map((entry, at) => describeRun(entry, events[at]!, paths[at] ? (texts.shift() ?? null) : null)),
  )
  const agentOf = new Map(found.map(({ session }, at) => [session, agents[at]!]))
  return sessions.map((session) => {
    const agent = agentOf.get(session)
    // A sleeping agent with no conversation has nothing to resume.
    return agent && (agent.phase !== 'asleep' || agent.conversationId) ? agent : null
  })
}

/** The agents of those sessions that have one, by session id. Any other session costs one missing file. */
export async function readAgents(sessions: Session[]): Promise<Map<string, Agent>> {
  const agents = await mapByHost(sessions, readOnHost)
  return new Map(agents.flatMap((agent, at) => (agent ? [[sessions[at]!.id, agent] as const] : [])))
}

export async function readAgent(session: Session): Promise<Agent | null> {
  return (await readAgents([session])).get(session.id) ?? null
}

/** Its CLI is not running: it has hibernated, is asleep with its session, or failed to resume. */
export const awaitsResume = (agent: Agent | null): boolean => agent !== null && agent.phase !== 'running'

/** A known CLI that did not come through the launcher, such as one started by its path or by `tundra run`. */
export function unlaunchedAdapter(session: Session): Adapter | undefined {
  if (!isLive(session)) return undefined
  const { record, pane } = session
  return adapterNamed(record.runsShell ? pane.program : basename(record.command?.[0] ?? ''))
}

export function summarizeAgent(session: Session, agent: Agent | null): AgentSummary | null {
  if (agent)
    return { kind: agent.adapter.program, status: agent.status, conversationId: agent.conversationId }
  const adapter = unlaunchedAdapter(session)
  return adapter ? { kind: adapter.program, status: 'unknown', conversationId: null } : null
}

/** A CLI can ask before its hooks have begun to report, as whether to trust a folder. Only its screen then tells. */
const mayAskUnreported = ({ phase, status, events }: Agent): boolean =>
  phase === 'running' && (status === 'unknown' || (status === 'done' && !events.isHooked))

export const isAsking = (agent: Agent, screen: InputScreen): boolean =>
  agent.status === 'needs-you' ||
  (mayAskUnreported(agent) && !agent.adapter.isInputEmpty(screen) && readDialog(screen) !== null)

/** As `readAgents`, and with the questions that no CLI reports. */
export async function readAgentsAndQuestions(sessions: Session[]): Promise<Map<string, Agent>> {
  const agents = await readAgents(sessions)
  const looks = sessions.filter(isLive).map(async (session) => {
    const agent = agents.get(session.id)
    if (!agent || !mayAskUnreported(agent)) return
    // Its pane may have gone since it was listed.
    const screen = await readInputScreen(session).catch(() => null)
    if (screen && isAsking(agent, screen)) agents.set(session.id, { ...agent, status: 'needs-you' })
  })
  await Promise.all(looks)
  return agents
}
