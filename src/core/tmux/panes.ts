import { messageOf } from '../../shared/errors'
import type { SessionId, TerminalSize } from '../../shared/session'
import { turnAfter } from '../scheduling/slices'
import { type Command, rowFormat } from './command'
import { NoServerError } from './errors'
import { HUB, type TmuxServer } from './server'

export interface Pane extends TerminalSize {
  server: TmuxServer
  /** `%N`, the exact target for pane commands. */
  id: string
  /** `@N`. */
  window: string
  /** The tmux session's name, which for our sessions is their id. */
  session: string
  /** The pane's first process: for our sessions, the wrapper. */
  pid: number
  tty: string
  dead: boolean
  /** The foreground program and its folder. */
  program: string
  cwd: string
  /** Set by the program, with OSC 0 or 2. */
  title: string
  /** The machine's name, which is the title until a program sets one. */
  hostName: string
  /** In whole seconds, as epoch milliseconds. Attaching does not change it. */
  lastOutputAt: number
  /** In the same way; 0 if it has never rung. */
  lastBellAt: number
  alternateScreen: boolean
  attachedFromOutside: boolean
}

export const paneFormat = rowFormat([
  'pane_id',
  'window_id',
  'session_name',
  'pane_pid',
  'pane_tty',
  'pane_dead',
  'pane_current_command',
  'pane_current_path',
  'pane_title',
  'host',
  'window_activity',
  '@bell',
  'pane_width',
  'pane_height',
  'alternate_on',
  'session_attached',
])

function isSound({ id, window, pid, cols, rows, lastOutputAt, lastBellAt }: Pane): boolean {
  return (
    /^%\d+ @\d+$/.test(`${id} ${window}`) && Number.isFinite(pid + cols + rows + lastOutputAt + lastBellAt)
  )
}

/** Throws rather than leave a pane out, whose session would be taken for asleep. */
export function parsePanes(server: TmuxServer, reply: string): Pane[] {
  const panes = paneFormat.parse(reply).map((row) => ({
    server,
    id: row.pane_id,
    window: row.window_id,
    session: row.session_name,
    pid: Number(row.pane_pid),
    tty: row.pane_tty,
    dead: row.pane_dead === '1',
    program: row.pane_current_command,
    cwd: row.pane_current_path.replace(/ \(deleted\)$/, ''),
    title: row.pane_title,
    hostName: row.host,
    lastOutputAt: Number(row.window_activity) * 1000,
    lastBellAt: Number(row['@bell']) * 1000,
    cols: Number(row.pane_width),
    rows: Number(row.pane_height),
    alternateScreen: row.alternate_on === '1',
    attachedFromOutside: row.session_attached !== '0',
  }))
  if (!panes.every(isSound)) throw new Error("tmux's list of panes could not be read")
  return panes
}

/** One reply for each list of flags. No server means no panes; a tmux that fails rejects. */
async function askAboutPanes(server: TmuxServer, ...questions: string[][]): Promise<string[]> {
  try {
    return await server.run(questions.map((flags) => ['list-panes', '-a', ...flags]))
  } catch (error) {
    if (error instanceof NoServerError) return []
    throw error
  }
}

const ALL_BUT_HUB = `#{!=:#{session_name},${HUB}}`
/** Every variable costs tmux time in which it echoes no key, so this asks for few. */
const STAMPS = ['-F', '#S:#D #{window_activity} #{pane_dead} #{session_attached}']

async function readPanes(server: TmuxServer, reply = ''): Promise<Pane[]> {
  const panes = parsePanes(server, reply)
  await turnAfter(panes.length)
  const ahead = server.host.clockAheadMs()
  return panes.map((pane) => ({ ...pane, lastOutputAt: pane.lastOutputAt - ahead }))
}

/** The panes of the given sessions, or of every session but the hub. */
export async function listPanes(server: TmuxServer, sessions?: SessionId | SessionId[]): Promise<Pane[]> {
  const wanted = sessions === undefined ? null : [sessions].flat()
  if (wanted?.length === 0) return []
  const filter = wanted ? `#{m:*/#{session_name}/*,/${wanted.join('/')}/}` : ALL_BUT_HUB
  const [reply] = await askAboutPanes(server, ['-f', filter, '-F', paneFormat.text])
  // The filter takes a stranger's session name for a pattern.
  return (await readPanes(server, reply)).filter(({ session }) => !wanted || wanted.includes(session))
}

export interface PaneStamps {
  /** For each session but the hub, a text that changes when a pane of it comes, goes, prints, dies or is attached to. */
  stamps: Map<string, string>
  /** Every pane of those sessions, if that was asked for. */
  panes: Pane[] | null
}

export async function listPaneStamps(server: TmuxServer, { withPanes = false } = {}): Promise<PaneStamps> {
  const more = withPanes ? [['-f', ALL_BUT_HUB, '-F', paneFormat.text]] : []
  const [reply = '', panes] = await askAboutPanes(server, STAMPS, ...more)
  const stamps = new Map<string, string>()
  for (const row of reply.split('\n')) {
    // tmux allows no colon in a session's name.
    const [session, stamp] = row.split(':')
    if (session && session !== HUB) stamps.set(session, `${stamps.get(session) ?? ''}${stamp};`)
  }
  return { stamps, panes: withPanes ? await readPanes(server, panes) : null }
}

/** `kill-session` would leave the window running if a viewer has it linked. */
export async function killWindows(panes: Pane[]): Promise<void> {
  for (const server of new Set(panes.map((pane) => pane.server))) {
    const own = panes.filter((pane) => pane.server === server)
    try {
      await server.exclusively(() => server.run(own.map(({ window }) => ['kill-window', '-t', window])))
    } catch (error) {
      if (!messageOf(error).includes("can't find")) throw error
      // A window that has gone already, or that two panes share, ends the line.
      if (own.length > 1) for (const pane of own) await killWindows([pane])
    }
  }
}

export const resizeCommand = (window: string, { cols, rows }: TerminalSize): Command => {
  return ['resize-window', '-t', window, '-x', String(cols), '-y', String(rows)]
}
