import { requireInputFits } from '../../shared/limits'
import type { SessionId } from '../../shared/session'
import { readActivities } from '../activity/activity'
import { isResting, readAgent } from '../agents/agent'
import { pauseBeforeEnter } from '../agents/enter'
import { resume } from '../agents/resume'
import type { Installation } from '../installation'
import { type LogEnd, readLogEnd } from '../output/log-end'
import { poll } from '../poll'
import type { Command } from '../tmux/command'
import { sendText } from '../tmux/input'
import { tmuxKey } from './keys'
import { recentSession } from './recent'
import { requireRecord } from './record'
import { isLive, type LiveSession, type Session } from './session'
import { wake } from './sleep'
import { markTyped } from './typed-at'

/** Keys that arrive before the shell's line editor has started are echoed twice. */
const PROMPT_WAIT_MS = 3000

export type Input = { text: string } | { key: string }

export interface Delivery {
  session: LiveSession
  /** The end of the log just before the input. */
  before: LogEnd
}

/** Ends the text with the Enter key, unless it already ends a line. */
export const withEnter = (text: string): string => (/[\r\n]$/.test(text) ? text : `${text}\r`)

function commandsFor(input: Input): (pane: string) => Command[] {
  if ('key' in input) {
    const key = tmuxKey(input.key)
    // By name, tmux encodes the key as the program asked: arrows differ between modes.
    return (pane) => [
      ['copy-mode', '-q', '-t', pane],
      ['send-keys', '-t', pane, key],
    ]
  }
  requireInputFits(input.text)
  return (pane) => sendText(pane, input.text)
}

/**
 * Wakes a sleeping session and resumes its agent, or else gives its prompt a moment to appear. Rejects if the
 * agent does not resume. Call it inside `withSession`.
 */
export async function makeLive(installation: Installation, session: Session): Promise<LiveSession> {
  const agent = await readAgent(session)
  if (agent && isResting(agent)) {
    const awake = isLive(session) ? session : await wake(installation, session)
    await resume(awake, agent)
    return awake
  }
  if (isLive(session)) return session
  if (session.ended) {
    const code = session.ended.exitCode === null ? '' : ` with exit code ${session.ended.exitCode}`
    throw new Error(`Session ${session.id} has finished${code}. Start a new one to go on.`)
  }
  const woken = await wake(installation, session)
  await poll(async () => (await readActivities([woken]))[0]?.state !== 'running', PROMPT_WAIT_MS)
  return woken
}

/** Types text or presses a key, waking the session first if it is asleep. */
export async function deliverInput(
  installation: Installation,
  id: SessionId,
  input: Input,
): Promise<Delivery> {
  const commands = commandsFor(input)
  requireRecord(installation, id)
  // The lock of `withSession`, with a cheaper look at the session.
  return installation.local.withLock(id, async () => {
    const session = await makeLive(installation, await recentSession(installation, id))
    const [before] = await Promise.all([readLogEnd(session), markTyped(installation, id)])
    const { server, pane } = session
    const line = 'text' in input && input.text.endsWith('\r') && input.text.slice(0, -1)
    const agent = line && (await readAgent(session))
    if (agent) {
      await server.run(sendText(pane.id, line))
      await pauseBeforeEnter(session, agent)
      await server.run(sendText(pane.id, '\r'))
    } else await server.run(commands(pane.id))
    return { session, before }
  })
}

/** Types exactly this text, waking the session first if it is asleep. */
export async function sendInput(installation: Installation, id: SessionId, text: string): Promise<void> {
  await deliverInput(installation, id, { text })
}
