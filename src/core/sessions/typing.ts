import { readForegrounds } from '../activity/foreground'
import { readTerminalSettings } from '../activity/terminal-state'
import type { HostInfo } from '../hosts/host'
import type { Installation } from '../installation'
import { isLive, type LiveSession, pauseOf } from '../model/session'
import { type Position, readLogEnd } from '../output/log'
import { readProcesses } from '../processes/process-table'
import { pasteText, typeExactly } from '../tmux/input'
import { loadSession } from './load'
import { waitFor } from './wait'

/** Of a line that a program reads whole, the terminal driver keeps this many bytes and drops the rest. */
const LONGEST_LINE: Record<HostInfo['platform'], number> = { linux: 4095, darwin: 1023 }
/** A shell looks like a program that reads whole lines until it is back at its prompt. */
const PROMPT_MS = 500
/** How long one text may spend on waiting for its earlier lines to be read. */
const LONGEST_PACING_MS = 5000

const CTRL_V = '\x16'
const LINE = /[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g
const LAST_LINE_END = /(?:\r\n|\r|\n)$/
const CONTROL_KEY = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f]/
/** Ctrl-C, Ctrl-D and Ctrl-U empty the driver's line too. */
const EMPTIES_LINE = /[\r\n\x03\x04\x15]/

/** What takes the terminal's input at the moment. */
interface Listener {
  /**
   * - `lines`: the terminal driver, which hands on whole lines.
   * - `editor`: readline, libedit or zsh's line editor. These take the key after Ctrl-V as text.
   * - `fish`: fish, whose line editor drops a tab even from a paste.
   * - `keys`: any other program that reads key by key.
   * - `screen`: a full-screen program, where Tab moves between fields.
   */
  kind: 'lines' | 'editor' | 'fish' | 'keys' | 'screen'
  /** A shell or ssh, where any line may start a program that then reads the next. */
  startsPrograms: boolean
}

async function readListener(installation: Installation, session: LiveSession): Promise<Listener> {
  const fresh = await loadSession(installation, session.id)
  if (!isLive(fresh)) throw new Error(`Session ${session.id} ended before it had read all of the text.`)
  const { tty, role, pids } = (await readForegrounds([fresh]))[0]!
  const { mode, leavesCtrlV } = await readTerminalSettings(fresh.server.host, tty)
  const startsPrograms = role === 'shell' || role === 'relay'
  if (mode === 'line' || mode === 'hidden') return { kind: 'lines', startsPrograms }
  if (fresh.pane.alternateScreen) return { kind: 'screen', startsPrograms }
  if (leavesCtrlV) return { kind: 'editor', startsPrograms }
  const inFront = [...(await readProcesses(fresh.server.host, pids)).values()]
  const isFish = role === 'shell' && inFront.some(({ name }) => /^-?fish$/.test(name))
  return { kind: isFish ? 'fish' : 'keys', startsPrograms }
}

/** The size in bytes of the first line that is over the limit. */
function overlongLine(text: string, limit: number): number | null {
  if (text.length * 3 <= limit) return null
  const line = text.split(EMPTIES_LINE).find((part) => Buffer.byteLength(part) > limit)
  return line === undefined ? null : Buffer.byteLength(line)
}

/** Whether the text would be cut short, if the session's program were one that reads whole lines. */
export const hasLongLine = ({ server }: Pick<LiveSession, 'server'>, text: string): boolean =>
  overlongLine(text, LONGEST_LINE[server.info.platform]) !== null

function describeSent(sent: string): string {
  const count = sent.match(LINE)?.length ?? 0
  return `${['Nothing was', 'Only the first line was'][count] ?? `Only the first ${count} lines were`} sent.`
}

function refuseLongLine({ server }: LiveSession, text: string, sent: string): void {
  const limit = LONGEST_LINE[server.info.platform]
  const bytes = overlongLine(text, limit)
  if (bytes === null) return
  throw new Error(
    `A line of the text has ${bytes} bytes, but the program reads whole lines, and a terminal passes on ` +
      `at most ${limit} bytes of each. ${describeSent(sent)} Use shorter lines, or give it the text in a file or as stdin.`,
  )
}

/** Rejects if the terminal driver would cut a line of the text short. */
export async function requireLinesFit(
  installation: Installation,
  session: LiveSession,
  text: string,
): Promise<void> {
  if (hasLongLine(session, text) && (await readListener(installation, session)).kind === 'lines')
    refuseLongLine(session, text, '')
}

/** Tabs are keys among other control keys, and at the end of a single line, where they ask for completion. */
const hasTabsAsText = (text: string): boolean =>
  text.includes('\t') && !CONTROL_KEY.test(text) && !/^[^\t\r\n]*\t+(?:\r\n|\r|\n)?$/.test(text)

/** A stretch of lines that are typed together. */
export interface Piece {
  text: string
  /** Its lines hold tabs that are meant as text. */
  hasTabs: boolean
  /** It has such tabs or a long line, so what arrives depends on the listener. */
  dependsOnListener: boolean
}

export function splitIntoPieces(text: string, longestLine: number): Piece[] {
  const keepsTabs = hasTabsAsText(text)
  if (!keepsTabs && overlongLine(text, longestLine) === null)
    return [{ text, hasTabs: false, dependsOnListener: false }]
  const pieces: Piece[] = []
  for (const [line] of text.matchAll(LINE)) {
    // A line that is left unfinished is still being edited, so its tabs are keys.
    const hasTabs = keepsTabs && line.includes('\t') && LAST_LINE_END.test(line)
    const dependsOnListener = hasTabs || overlongLine(line, longestLine) !== null
    const last = pieces.at(-1)
    if (last?.hasTabs === hasTabs && last.dependsOnListener === dependsOnListener) last.text += line
    else pieces.push({ text: line, hasTabs, dependsOnListener })
  }
  return pieces
}

const textOf = (pieces: Piece[]): string => pieces.map(({ text }) => text).join('')

/** Runs between a text and the Enter that ends it. */
type BeforeEnter = () => Promise<void>

async function typePieces(
  { server, pane }: LiveSession,
  pieces: Piece[],
  kind: Listener['kind'],
  beforeEnter?: BeforeEnter,
): Promise<void> {
  const quote = ({ text, hasTabs }: Piece): string => (hasTabs ? text.replaceAll('\t', `${CTRL_V}\t`) : text)
  const text = kind === 'editor' ? pieces.map(quote).join('') : textOf(pieces)
  // Other line editors ask for pastes to be marked, and take a tab in one as text. The rest get the same bytes.
  const isPasted = kind === 'keys' && pieces.some(({ hasTabs }) => hasTabs)
  if (!isPasted && !beforeEnter) return typeExactly(server, pane.id, text)

  const lastLineEnd = Math.max(text.lastIndexOf('\r'), text.lastIndexOf('\n'))
  const end = text.startsWith('\r\n', lastLineEnd - 1) ? lastLineEnd - 1 : lastLineEnd
  if (isPasted) await server.run(pasteText(pane.id, text.slice(0, end), { keepsReturns: true }))
  else await typeExactly(server, pane.id, text.slice(0, end))
  await beforeEnter?.()
  await typeExactly(server, pane.id, text.slice(end))
}

/**
 * Types a script's text so that the program gets what it says: a line editor does not take its tabs for
 * completion, and a line that the terminal driver would cut short is refused.
 */
export async function typeText(
  installation: Installation,
  session: LiveSession,
  text: string,
  beforeEnter?: BeforeEnter,
): Promise<void> {
  const pieces = splitIntoPieces(text, LONGEST_LINE[session.server.info.platform])
  if (!pieces.some(({ dependsOnListener }) => dependsOnListener))
    return typePieces(session, pieces, 'keys', beforeEnter)
  if (pauseOf(session))
    throw new Error(`Session ${session.id} is paused, and cannot take tabs or long lines. Resume it first.`)

  async function nextListener(timeoutMs: number, after?: Position): Promise<Listener> {
    await waitFor(installation, session.id, { for: 'input', after }, { timeoutMs })
    return readListener(installation, session)
  }
  let listener = await readListener(installation, session)
  if (listener.kind === 'lines') listener = await nextListener(PROMPT_MS)

  // In a shell, `cat >file` hands the next lines to another listener, so such a piece waits for those before it.
  const deadline = performance.now() + LONGEST_PACING_MS
  const isPaced = listener.startsPrograms && listener.kind !== 'lines' && listener.kind !== 'screen'
  let sent = ''
  for (let at = 0; at < pieces.length;) {
    const end = isPaced && performance.now() < deadline ? at + 1 : pieces.length
    const batch = pieces.slice(at, end)
    if (listener.kind === 'lines') refuseLongLine(session, textOf(batch), sent)
    if (listener.kind === 'fish' && batch.some(({ hasTabs }) => hasTabs))
      throw new Error(
        `fish drops the tabs of a typed line. ${describeSent(sent)} Write them as \\t, outside quotes.`,
      )
    const { position } = await readLogEnd(session)
    await typePieces(session, batch, listener.kind, end === pieces.length ? beforeEnter : undefined)
    if (pieces[end]?.dependsOnListener)
      listener = await nextListener(Math.max(deadline - performance.now(), PROMPT_MS), position)
    sent += textOf(batch)
    at = end
  }
}
