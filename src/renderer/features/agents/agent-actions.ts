import { LOCAL_HOST, type SessionId } from '../../../shared/session'
import type { SessionView } from '../../../shared/session-view'
import { newTerminal } from '../../canvas/new-nodes'
import { tundra } from '../../state/bridge'
import type { Point } from '../../state/geometry'
import { activeWorkspace } from '../../state/layout'
import { currentTerminal } from '../../state/selection'
import { isResting, sessionOf, sessionsOf, shortPath } from '../../state/sessions'
import { nameOf } from '../../state/status'
import { confirm } from '../../ui/confirm'
import { pick } from '../../ui/pick'
import { count } from '../../ui/words'

export const canHibernate = (session: SessionView): boolean =>
  Boolean(session.agent?.conversationId) && !isResting(session)

export const hasRestingAgent = (session: SessionView): boolean => session.agent !== null && isResting(session)

/** Starts an installed agent in a new terminal, in the current terminal's folder. */
export async function newAgent(at?: Point): Promise<void> {
  const beside = sessionOf(currentTerminal() ?? '')
  const host = beside?.host ?? activeWorkspace().defaultHost ?? LOCAL_HOST
  if (host !== LOCAL_HOST) await tundra.remote.connect(host)
  const installed = await tundra.agents.installed(host)
  const program = await pick({
    title: 'New agent',
    placeholder: beside ? `Start an agent in ${shortPath(beside.cwd)}` : 'Start an agent',
    whenNone:
      'No agent CLI is installed. Tundra looks for claude, codex, gemini and opencode, and for the customAgents in settings.json.',
    choices: installed.map(({ program, title }) => ({ value: program, title, keywords: program })),
  })
  if (program) await tundra.agents.start(await newTerminal({ host, cwd: beside?.cwd }, at), program)
}

/** Asks first if that would lose something. */
export async function hibernateAgents(ids: SessionId[]): Promise<void> {
  const awake = sessionsOf(ids)
    .filter(canHibernate)
    .map(({ id }) => id)
  const losses = await tundra.agents.wouldLose(awake)
  const items = losses.map(({ id, description }) => `${nameOf(sessionOf(id))}: ${description}`)
  const title = `Hibernate ${count(awake.length, 'agent')}?`
  const detail = 'Hibernating keeps the conversation and the last screen. This would be lost:'
  if (items.length > 0 && !(await confirm({ title, detail, items, action: 'Hibernate anyway' }))) return
  for (const id of awake) await tundra.agents.hibernate(id)
}
