import { messageOf } from '../../shared/errors'
import { parseLimit, type SessionId } from '../../shared/session'
import type { SessionView } from '../../shared/session-view'
import { askText, confirm } from '../ui/questions'
import { count } from '../ui/words'
import { tundra } from './bridge'
import { canPause, canWake, hasProcess, idsWhere, nameOf, sessionOf, sessionsOf } from './sessions'

/** A line for each session that has live work; with `programsOnly`, only for those that run something. */
export async function describeLiveWork(ids: SessionId[], programsOnly: boolean): Promise<string[]> {
  const found = await tundra.sessions.liveWork(ids, { programsOnly })
  return found.map(({ id, description }) => `${nameOf(sessionOf(id))}: ${description}`)
}

/** Those of these sessions whose agent would lose nothing by hibernating. */
async function readyToHibernate(ids: SessionId[]): Promise<SessionId[]> {
  const agents = idsWhere(ids, canHibernate)
  const losses = await tundra.agents.wouldLose(agents)
  return agents.filter((id) => !losses.some((loss) => loss.id === id))
}

/** Puts sessions to sleep, and asks first if that would end live work. An agent that is done hibernates instead. */
export async function sleepSessions(ids: SessionId[]): Promise<void> {
  const awake = idsWhere(ids, hasProcess)
  const agents = await readyToHibernate(awake)
  const others = awake.filter((id) => !agents.includes(id))
  const items = await describeLiveWork(others, false)
  const title = `Put ${count(awake.length, 'terminal')} to sleep?`
  const detail = 'Sleeping keeps the screen, scrollback and folder. This would be lost:'
  if (items.length > 0 && !(await confirm({ title, detail, items, action: 'Sleep anyway' }))) return
  // An agent may have started a turn while the question was open.
  for (const id of await readyToHibernate(agents)) await tundra.agents.hibernate(id)
  for (const id of others) await tundra.sessions.sleep(id)
}

/**
 * Wakes shells one at a time, since many starting at once can swamp a machine. The main process spaces out
 * the agents.
 */
export async function wakeSessions(ids: SessionId[]): Promise<void> {
  const sleepers = sessionsOf(ids).filter(canWake)
  for (const { id, agent } of sleepers) if (!agent) await tundra.sessions.wake(id)
  await Promise.all(sleepers.filter(({ agent }) => agent).map(({ id }) => tundra.sessions.wake(id)))
}

export const canStartAgain = (session: SessionView): boolean =>
  !session.outage && (canWake(session) || session.state === 'exited')

/** Runs what each of these stopped sessions ran, in the order of `wakeSessions`. One that fails stops no other. */
export async function startSessionsAgain(ids: SessionId[]): Promise<void> {
  const failures: string[] = []
  async function start(id: SessionId): Promise<void> {
    // The user may have woken it while the others started.
    const session = sessionOf(id)
    if (!session || !canStartAgain(session)) return
    const starting = canResumeAgent(session) ? tundra.sessions.wake(id) : tundra.sessions.startAgain(id, null)
    await starting.catch((error: unknown) => failures.push(`${session.name}: ${messageOf(error)}`))
  }
  const sessions = sessionsOf(ids)
  for (const { id, agent } of sessions) if (!agent) await start(id)
  await Promise.all(sessions.filter(({ agent }) => agent).map(({ id }) => start(id)))
  if (failures.length > 0) throw new Error(failures.join('\n'))
}

export async function pauseSessions(ids: SessionId[]): Promise<void> {
  await Promise.all(
    sessionsOf(ids)
      .filter(canPause)
      .map(({ id }) => tundra.sessions.pause(id)),
  )
}

export async function resumeSessions(ids: SessionId[]): Promise<void> {
  await Promise.all(
    sessionsOf(ids)
      .filter(({ paused }) => paused)
      .map(({ id }) => tundra.sessions.resume(id)),
  )
}

/** Asks how much memory each of these sessions may use before it is paused. */
export async function askForLimit(ids: SessionId[]): Promise<void> {
  const [first] = sessionsOf(ids)
  const text = await askText({
    title: `Pause ${ids.length === 1 ? `“${nameOf(first)}”` : 'each terminal'} above how many MiB?`,
    label: 'A number of MiB, or “off”',
    action: 'Set limit',
    initial: String(first?.memoryLimitMiB ?? ''),
  })
  if (text === null) return
  const limit = parseLimit(text)
  await Promise.all(ids.map((id) => tundra.sessions.setLimit(id, limit)))
}

/** Pins the sessions, or unpins them if all are pinned. */
export async function togglePins(ids: SessionId[]): Promise<void> {
  const pinned = !sessionsOf(ids).every((session) => session.pinned)
  await Promise.all(ids.map((id) => tundra.sessions.pin(id, pinned)))
}

export const canHibernate = (session: SessionView): boolean =>
  Boolean(session.agent?.conversationId) && !canWake(session) && !session.paused

export const canResumeAgent = (session: SessionView): boolean => session.agent !== null && canWake(session)

/** Hibernates agents, and asks first if that would lose something. */
export async function hibernateAgents(ids: SessionId[]): Promise<void> {
  const awake = idsWhere(ids, canHibernate)
  const losses = await tundra.agents.wouldLose(awake)
  const items = losses.map(({ id, description }) => `${nameOf(sessionOf(id))}: ${description}`)
  const title = `Hibernate ${count(awake.length, 'agent')}?`
  const detail = 'Hibernating keeps the conversation and the last screen. This would be lost:'
  if (items.length > 0 && !(await confirm({ title, detail, items, action: 'Hibernate anyway' }))) return
  for (const id of awake) await tundra.agents.hibernate(id)
}
