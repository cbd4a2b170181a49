import { messageOf } from '../../shared/errors'
import { readDrafts } from '../activity/draft'
import {
  isEditor,
  isShell,
  type Program,
  readSessionPrograms,
  type SessionPrograms,
} from '../activity/programs'
import { readShellChanges } from '../activity/shell-changes'
import { readShellStatuses, type ShellStatus } from '../activity/shell-integration'
import { type Agent, readAgents, unlaunchedAdapter } from '../agents/agent'
import { whyKept } from '../agents/hibernate'
import { type LiveSession, mapByHost, pauseOf } from '../model/session'

export interface LiveWork {
  /** The kinds are listed from the most protected to the least. */
  kind: 'unmeasured' | 'pinned' | 'attached' | 'editor' | 'draft' | 'agent' | 'program' | 'environment'
  description: string
  /** The work is an agent that could be quit and resumed with nothing lost. */
  canHibernate?: true
}

export interface LiveWorkFacts extends SessionPrograms {
  pinned: boolean
  isPaused: boolean
  attachedFromOutside: boolean
  hasCustomEnvironment: boolean
  status: ShellStatus | null
  /** What the shell holds that a new one would not have, as a reason; `null` if nothing. */
  changes: string | null
  /** `null` if it could not be read. */
  hasDraft: boolean | null
  /** `keptBecause` is `null` for an agent that could hibernate, or has. */
  agent?: { title: string; awaitsResume: boolean; keptBecause: string | null }
}

const work = (kind: LiveWork['kind'], description: string): LiveWork => ({ kind, description })

/** Names the program that says most: a server, else the oldest that is not merely a shell running a script. */
function describePrograms(programs: Program[]): string | null {
  const server = programs.find(({ port }) => port !== null)
  if (server) return `${server.title} is listening on :${server.port}`
  const main = programs.find(({ name }) => !isShell(name)) ?? programs[0]
  if (!main) return null
  if (main.state === 'T') return `${main.title} is stopped`
  return `${main.title} is running${main.group === main.foregroundGroup ? '' : ' in the background'}`
}

function decideLiveWork(facts: LiveWorkFacts): LiveWork | null {
  const { shell, programs, status, agent } = facts
  if (!shell && programs.length === 0) return work('unmeasured', 'its processes could not be found')
  if (facts.hasDraft === null) return work('unmeasured', 'its screen could not be read')
  if (shell && !status && programs.length === 0) {
    return work('unmeasured', `${shell.name} does not report what it is doing`)
  }
  if (facts.pinned) return work('pinned', 'it is pinned')
  if (facts.attachedFromOutside) return work('attached', 'it is attached from another terminal')

  const editor = programs.find(({ name, title }) => isEditor(name) || isEditor(title))
  if (editor) return work('editor', `${editor.title} is open`)
  if (facts.hasDraft) return work('draft', 'a command is typed but not sent')

  if (agent?.keptBecause) return work('agent', agent.keptBecause)
  if (facts.isPaused) return work('program', 'it is paused')
  if (agent && !agent.awaitsResume)
    return { ...work('program', `${agent.title} is open`), canHibernate: true }

  const running = describePrograms(programs)
  if (running) return work('program', running)
  if (!status?.atPrompt && !agent) {
    const replacement = /^exec +(?:-\S+ +)*[^\s<>]+(?: +-\S+)* *$/.test(status?.command ?? '') && shell
    return replacement
      ? work('program', `${replacement.name} was started with exec, and does not report what it holds`)
      : work('program', 'the shell is running a command')
  }

  if (facts.changes) return work('environment', facts.changes)
  return facts.hasCustomEnvironment ? work('environment', 'it was started with variables of its own') : null
}

async function withAgent(session: LiveSession, facts: LiveWorkFacts, agent?: Agent): Promise<LiveWorkFacts> {
  if (!agent) {
    const title = unlaunchedAdapter(session)?.title
    const keptBecause = `${title} was not started by its name at a prompt, so its conversation is not known`
    return title ? { ...facts, agent: { title, awaitsResume: false, keptBecause } } : facts
  }
  const awaitsResume = agent.phase !== 'running'
  const keptBecause = awaitsResume ? null : await whyKept(session, agent, facts.programs)
  return {
    ...facts,
    programs: facts.programs.filter(({ pid }) => pid !== agent.run.launcherPid),
    hasCustomEnvironment: facts.hasCustomEnvironment || agent.run.environmentChanged,
    agent: { title: agent.adapter.title, awaitsResume, keptBecause },
  }
}

/** Rejects if they cannot be read. */
async function readLiveWorkFacts(sessions: LiveSession[]): Promise<LiveWorkFacts[]> {
  const found = await readSessionPrograms(sessions)
  const statuses = await readShellStatuses(sessions)
  const changes = await readShellChanges(sessions, statuses)
  const atPrompt = sessions.filter((_, at) => {
    const shell = found[at]?.shell
    return shell && shell.group === shell.foregroundGroup && (statuses[at]?.atPrompt ?? true)
  })
  const drafts = await readDrafts(atPrompt)
  const draftOf = new Map(atPrompt.map((session, at) => [session, drafts[at] ?? null]))
  const agents = await readAgents(sessions.filter((session) => !draftOf.has(session)))
  const facts = sessions.map((session, at) => ({
    ...found[at]!,
    pinned: session.record.pinned,
    isPaused: pauseOf(session) !== null,
    attachedFromOutside: session.pane.attachedFromOutside,
    hasCustomEnvironment: session.record.hasCustomEnvironment,
    status: statuses[at] ?? null,
    changes: changes[at] ?? null,
    hasDraft: draftOf.has(session) ? (draftOf.get(session) ?? null) : false,
  }))
  return Promise.all(sessions.map((session, at) => withAgent(session, facts[at]!, agents.get(session.id))))
}

/**
 * What each session would lose by sleeping; `null` if nothing. Never rejects.
 * Only the most protected work is named, so `overlook` can set aside a guard to see what is behind it.
 */
export function readLiveWork(
  sessions: LiveSession[],
  overlook: Partial<LiveWorkFacts> = {},
): Promise<(LiveWork | null)[]> {
  // Host by host, so that one that fails says nothing about the others.
  return mapByHost(sessions, async (_server, own) => {
    try {
      return (await readLiveWorkFacts(own)).map((facts) => decideLiveWork({ ...facts, ...overlook }))
    } catch (error) {
      return own.map(() => work('unmeasured', `it could not be measured: ${messageOf(error)}`))
    }
  })
}
