import { basename } from 'node:path'
import type { AgentSummary } from '../../shared/session'
import { readProcesses } from '../processes/process-table'
import { isLive, type Session } from '../sessions/session'
import type { Adapter, AgentStatus } from './adapter'
import { adapterFor, adapterNamed } from './adapters'
import type { EventState } from './events'
import { lastChange } from './last-change'
import { readEvents } from './read-events'
import { readRunOutput } from './run-output'
import { readRunRecords, type RunRecord } from './run-record'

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

/** Those whose launcher holds the terminal, and those that are asleep. */
async function findRuns(sessions: Session[]): Promise<Found[]> {
  const shells = sessions.filter(({ record, ended }) => record.runsShell && !ended)
  const records = await readRunRecords(shells)
  const found = shells.flatMap((session, at) => (records[at] ? { session, run: records[at] } : []))
  const pids = found.flatMap(({ session, run }) => (isLive(session) ? [run.launcherPid, run.shellPid] : []))
  if (pids.length === 0) return found
  const table = await readProcesses(found[0]!.session.server.host, pids)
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

/** The agents of those sessions that have one. Any other costs one missing file. All must be on one host. */
export async function readAgents(sessions: Session[]): Promise<Map<string, Agent>> {
  const found = await findRuns(sessions)
  if (found.length === 0) return new Map()
  const events = await readEvents(found)
  const paths = found.map(({ session, run }, at) => {
    const pid = isLive(session) && run.phase === 'running' && events[at]!.pid
    return pid ? adapterFor(run.program).statusFile?.(run, pid) : undefined
  })
  const texts = await found[0]!.session.server.host.readFiles(paths.filter((path) => path !== undefined))
  const agents = await Promise.all(
    found.map((entry, at) => describeRun(entry, events[at]!, paths[at] ? (texts.shift() ?? null) : null)),
  )
  const entries = agents.map((agent, at) => [found[at]!.session.id, agent] as const)
  return new Map(entries.filter(([, { phase, conversationId }]) => phase !== 'asleep' || conversationId))
}

export async function readAgent(session: Session): Promise<Agent | null> {
  return (await readAgents([session])).get(session.id) ?? null
}

export const isResting = (agent: Agent | null): boolean => agent !== null && agent.phase !== 'running'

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
