import { requireInputFits } from '../../shared/limits'
import type { SessionId } from '../../shared/session'
import { readActivities } from '../activity/activity'
import { untilLineEditor } from '../activity/terminal-state'
import { awaitsResume, readAgent } from '../agents/agent'
import { resume } from '../agents/resume'
import { pauseBeforeEnter } from '../agents/signals/input-box'
import type { Installation } from '../installation'
import { isLive, type LiveSession, type Locked, pauseOf, type Session } from '../model/session'
import { startServer } from '../on-demand/placeholder'
import { type LogEnd, readLogEnd } from '../output/log'
import { poll } from '../scheduling/poll'
import type { Command } from '../tmux/command'
import { leaveCopyMode } from '../tmux/input'
import { recentSession } from './load'
import { resumeSession } from './pause'
import { lockSession, markTyped, requireRecord } from './record'
import { restartKilledWriters } from './restart-writer'
import { wake } from './sleep'
import { typeText } from './typing'

const NAMED_KEYS = [
  ...'Enter Escape Tab BTab Space BSpace Up Down Left Right Home End PageUp PageDown Insert Delete'.split(
    ' ',
  ),
  ...Array.from({ length: 12 }, (_, at) => `F${at + 1}`),
]
const ALIASES: Record<string, string> = { eof: 'C-d', esc: 'Escape', return: 'Enter', backspace: 'BSpace' }
const KEYS = new Map([
  ...NAMED_KEYS.map((key) => [key.toLowerCase(), key] as const),
  ...Object.entries(ALIASES),
])

/** tmux's name for a key such as `C-c`, `Ctrl+C` or `up`. tmux would type a name that it does not know. */
function tmuxKey(name: string): string {
  const control = /^(?:(?:c|ctrl)[-+]|\^)([a-z@[\\\]^_])$/i.exec(name)?.[1]
  const meta = /^(?:m|alt)[-+]([a-z\d.])$/i.exec(name)?.[1]
  const key =
    (control && `C-${control.toLowerCase()}`) ?? (meta && `M-${meta}`) ?? KEYS.get(name.toLowerCase())
  if (key) return key
  throw new Error(
    `"${name}" is not a key. Use C-c, M-x and the like, EOF, or one of: ${NAMED_KEYS.join(', ')}`,
  )
}

/** Keys that arrive before the shell's line editor has started are echoed twice. */
const PROMPT_WAIT_MS = 3000

const CTRL_C = '\x03'

export type Input = { text: string } | { key: string }

export interface Delivery {
  session: LiveSession
  /** The end of the log just before the input. */
  before: LogEnd
}

/** Ends the text with the Enter key, unless it already ends a line. */
export const withEnter = (text: string): string => (/[\r\n]$/.test(text) ? text : `${text}\r`)

/** By name, tmux encodes the key as the program asked: arrows differ between modes. */
const pressKey = (pane: string, name: string): Command[] => [
  leaveCopyMode(pane),
  ['send-keys', '-t', pane, tmuxKey(name)],
]

async function typeInto(installation: Installation, session: LiveSession, text: string): Promise<void> {
  const agent = text.length > 1 && text.endsWith('\r') && (await readAgent(session))
  await typeText(installation, session, text, agent ? () => pauseBeforeEnter(session, agent) : undefined)
}

/**
 * Wakes a sleeping session and resumes its agent or starts its on-demand server, or else gives its prompt a moment to appear. Rejects if the
 * agent does not resume, or cannot take the text that is `waiting` to be typed.
 */
export async function makeLive(
  installation: Installation,
  session: Locked<Session>,
  waiting: string | null = null,
): Promise<Locked<LiveSession>> {
  const agent = await readAgent(session)
  if (agent && awaitsResume(agent)) {
    if (pauseOf(session)) throw new Error(`Session ${session.id} is paused. Resume it first.`)
    const awake = isLive(session) ? session : await wake(installation, session)
    await resume(awake, agent, waiting)
    return awake
  }
  if (isLive(session)) {
    // Ctrl-C goes to the placeholder, and leaves the server stopped.
    if (session.record.onDemand && waiting !== CTRL_C) await startServer(session.server.host, session.dir)
    return session
  }
  if (session.ended) {
    const code = session.ended.exitCode === null ? '' : ` with exit code ${session.ended.exitCode}`
    throw new Error(`Session ${session.id} has finished${code}. Start a new one to go on.`)
  }
  const woken = await wake(installation, session)
  await poll(async () => (await readActivities([woken]))[0]?.state !== 'running', PROMPT_WAIT_MS)
  if (waiting !== null) await untilLineEditor(woken.server.host, woken.pane.tty)
  return woken
}

const isInterrupt = (input: Input): boolean =>
  'key' in input ? tmuxKey(input.key) === 'C-c' : input.text.startsWith('\x03')

/**
 * Types text or presses a key, waking the session first if it is asleep. Ctrl-C resumes a paused session, and
 * other input waits in its terminal.
 */
export async function deliverInput(
  installation: Installation,
  id: SessionId,
  input: Input,
): Promise<Delivery> {
  // Bad input is refused before it wakes anything.
  if ('key' in input) tmuxKey(input.key)
  else requireInputFits(input.text)
  requireRecord(installation, id)
  // Not `withSession`, which would ask tmux about the session for every input.
  return lockSession(installation, id, async (locked) => {
    if (requireRecord(installation, id).paused && isInterrupt(input))
      await resumeSession(installation, await recentSession(installation, locked))
    const session = await makeLive(
      installation,
      await recentSession(installation, locked),
      'text' in input ? input.text : tmuxKey(input.key) === 'C-c' ? CTRL_C : '',
    )
    await restartKilledWriters(installation, [session])
    const [before] = await Promise.all([readLogEnd(session), markTyped(installation, id)])
    if ('key' in input) await session.server.run(pressKey(session.pane.id, input.key))
    else await typeInto(installation, session, input.text)
    return { session, before }
  })
}

/** Types this text, waking the session first if it is asleep. */
export async function sendInput(installation: Installation, id: SessionId, text: string): Promise<void> {
  await deliverInput(installation, id, { text })
}
