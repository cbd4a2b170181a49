// Talking to an agent from outside its terminal: a message for its input box, or an answer to its dialog.
import { setTimeout } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import type { AgentDialog } from '../../shared/bridge/agents'
import { requireInputFits } from '../../shared/limits'
import type { SessionId } from '../../shared/session'
import { type Agent, isAsking, readAgent } from '../agents/agent'
import { lastReply, readDialog } from '../agents/signals/dialog'
import { type InputScreen, pauseBeforeEnter, readInputScreen } from '../agents/signals/input-box'
import type { Installation } from '../installation'
import { isLive, type LiveSession, pauseOf, type Session } from '../model/session'
import { poll } from '../scheduling/poll'
import { leaveCopyMode, pasteText, sendText } from '../tmux/input'
import { makeLive } from './input'
import { loadSession, withSession } from './load'
import { markTyped } from './record'

/** A CLI takes keys that it reads together for a paste. */
const KEY_PAUSE_MS = 80
const TAKING_MS = 3000

/** What an agent's screen says to a user who is not looking at it. */
export async function readWords(session: Session): Promise<{ dialog: AgentDialog | null; reply: string }> {
  if (!isLive(session)) return { dialog: null, reply: '' }
  const screen = await readInputScreen(session)
  const dialog = readDialog(screen)
  return { dialog: dialog && { lines: dialog.lines, choices: dialog.choices }, reply: lastReply(screen) }
}

/** Rejects unless the agent runs and has no question open. Anything else would take a message for keys. */
async function requireListening(
  installation: Installation,
  id: SessionId,
  outcome: string,
): Promise<{ agent: Agent; screen: InputScreen }> {
  const session = await loadSession(installation, id)
  const screen = isLive(session) && (await readInputScreen(session))
  const agent = await readAgent(session)
  if (!screen || agent?.phase !== 'running') throw new Error(`The agent has quit. ${outcome}`)
  if (isAsking(agent, screen))
    throw new Error(`${agent.adapter.title} is asking something. Answer that first. ${outcome}`)
  return { agent, screen }
}

/** Pastes the text as one message, without its control characters. A sleeping or hibernated agent is resumed first. */
export function tellAgent(installation: Installation, id: SessionId, text: string): Promise<void> {
  const message = text
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]/gu, '')
    .trim()
  if (!message) throw new Error('The message is empty')
  requireInputFits(message)
  return withSession(installation, id, async (found) => {
    if (!(await readAgent(found)))
      throw new Error(`Session ${id} has no agent that was started by name at its prompt`)
    if (pauseOf(found)) throw new Error(`Session ${id} is paused. Resume it first.`)
    const session = await makeLive(installation, found, '')
    const { agent, screen } = await requireListening(installation, id, 'Nothing was sent.')
    if (!agent.adapter.isInputEmpty(screen))
      throw new Error(
        `${agent.adapter.title} has a draft or a dialog open. Send or clear that first. Nothing was sent.`,
      )
    await markTyped(installation, id)
    await session.server.run(pasteText(session.pane.id, message))
    await pauseBeforeEnter(session, agent)
    // An agent that is working can open a question at any moment, and Enter would say yes to it.
    await requireListening(installation, id, 'The message is in its input box, unsent.')
    await session.server.run(sendText(session.pane.id, '\r'))
    // Until the agent has taken it, the next message would find it there as a draft.
    await poll(async () => {
      const now = await readInputScreen(session)
      return agent.adapter.isInputEmpty(now) || readDialog(now)
    }, TAKING_MS)
  })
}

async function press({ server, pane }: LiveSession, keys: string[]): Promise<void> {
  for (const [at, key] of keys.entries()) {
    if (at > 0) await setTimeout(KEY_PAUSE_MS)
    await server.run([leaveCopyMode(pane.id), ['send-keys', '-t', pane.id, key]])
  }
}

/** Picks a choice, but only while the agent still shows the dialog that the user has read. */
export function answerAgent(
  installation: Installation,
  id: SessionId,
  seen: AgentDialog,
  choice: number,
): Promise<void> {
  return withSession(installation, id, async (session) => {
    if (pauseOf(session)) throw new Error(`Session ${id} is paused. Resume it first.`)
    const [agent, screen] = await Promise.all([
      readAgent(session),
      isLive(session) && readInputScreen(session),
    ])
    const { keys, ...shown } = (agent && screen && isAsking(agent, screen) && readDialog(screen)) || {
      keys: [],
    }
    if (!isLive(session) || !isDeepStrictEqual(shown, seen) || !keys[choice])
      throw new Error('The agent no longer asks that, so no answer was sent')
    await markTyped(installation, id)
    await press(session, keys[choice])
  })
}
