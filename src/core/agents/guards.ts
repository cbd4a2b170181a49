import type { Program } from '../activity/session-programs'
import type { LiveSession } from '../sessions/session'
import type { Agent } from './agent'
import { sortProcesses } from './agent-processes'
import { flagAmong, repeatedFlags } from './arguments'
import { readInputScreen } from './input-box'
import { agentFile } from './run-record'

/** A custom agent's options are all repeated, and nothing tells which folder this one made. */
export function repeatsBareWorktree({ adapter, run }: Agent): boolean {
  const flags = repeatedFlags(run.args, adapter.flags)
  return flags.some((word, at) => word === '--worktree' && (flags[at + 1] ?? '-').startsWith('-'))
}

/** Why the conversation could not be brought back, if it could not. Not even the user can override this. */
export async function whyUnresumable(session: LiveSession, agent: Agent): Promise<string | null> {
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
