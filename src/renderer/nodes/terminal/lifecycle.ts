import { flushSync } from 'react-dom'
import type { NewSession } from '../../../shared/bridge/sessions'
import { requireNodesFit } from '../../../shared/limits'
import { isRecent } from '../../../shared/recency'
import { LOCAL_HOST, type SessionId } from '../../../shared/session'
import type { SessionView } from '../../../shared/session-view'
import { newBox } from '../../canvas/add-and-close'
import { goToNode, reveal } from '../../canvas/navigate'
import type { Closing } from '../../canvas/node-kind'
import { tundra } from '../../state/bridge'
import type { Point } from '../../state/geometry'
import {
  activeWorkspace,
  changeWithoutUndo,
  edit,
  forgetInHistory,
  nodeOf,
  shownNodes,
  useLayout,
} from '../../state/layout'
import { type CanvasNode, removalOf } from '../../state/layout-patches'
import { focusNode } from '../../state/selection'
import { describeLiveWork } from '../../state/session-actions'
import { sessionOf, useSessions } from '../../state/sessions'
import { useSettings } from '../../state/settings'
import { confirm } from '../../ui/questions'
import { boxFor, cellsIn } from './sizes'
import { holdTyping } from './typing'

const NEW_TERMINAL = { cols: 80, rows: 24 }

function terminalNodeFor(
  session: SessionView,
  transient: boolean,
  at?: Point,
  size = boxFor(session),
): CanvasNode {
  return { ...newBox(size, at), kind: 'terminal', id: session.id, transient }
}

/** Creates a session and its terminal, and gives it the keyboard. */
export async function newTerminal(
  request: NewSession = {},
  at?: Point,
  box = boxFor(NEW_TERMINAL),
): Promise<SessionId> {
  requireNodesFit([...shownNodes(), { kind: 'terminal' }])
  const workspace = activeWorkspace()
  const host = request.host ?? workspace.defaultHost ?? LOCAL_HOST
  const cwd = request.cwd ?? (host === LOCAL_HOST ? useSettings.getState().defaultFolder : null) ?? undefined
  // A remote host may ask for a password first, which must not be taken for typing ahead.
  const release = host === LOCAL_HOST ? holdTyping() : () => ''
  try {
    const session = await tundra.sessions.create({ ...request, host, cwd, size: cellsIn(box), placed: true })
    const node = terminalNodeFor(session, false, at, box)
    flushSync(() => {
      edit({ [node.id]: node })
      focusNode(node.id)
    })
    reveal(node)
    const typed = release()
    if (typed) tundra.terminal.write(session.id, typed)
    return session.id
  } finally {
    release()
  }
}

export async function duplicateTerminal(id: SessionId): Promise<void> {
  const [node, session] = [nodeOf(id), sessionOf(id)]
  if (node && session)
    await newTerminal({ cwd: session.cwd, host: session.host }, node, {
      width: node.width,
      height: node.height,
    })
}

/** Goes to a session's terminal, first giving it one if no canvas shows it. */
export function showSession(session: SessionView): void {
  if (!nodeOf(session.id)) edit({ [session.id]: terminalNodeFor(session, false) })
  goToNode(session.id)
}

/**
 * Sessions whose terminal the user closed. Until they have ended, they could be mistaken for new ones from a
 * script.
 */
const closed = new Set<SessionId>()

/**
 * Asks if closing would lose something. When one terminal is closed on purpose, only a running program is
 * worth asking about.
 */
async function mayClose(ids: SessionId[], isDeliberate: boolean): Promise<boolean> {
  const items = await describeLiveWork(ids, isDeliberate)
  const title = ids.length === 1 ? 'Close this terminal?' : `Close ${ids.length} terminals?`
  const action = ids.length === 1 ? 'Close terminal' : 'Close terminals'
  return items.length === 0 || confirm({ title, detail: 'This would be lost:', items, action })
}

async function endSessions(ids: SessionId[]): Promise<void> {
  const known = ids.filter((id) => sessionOf(id))
  for (const id of known) closed.add(id)
  const end = (id: SessionId): Promise<void> => {
    const node = nodeOf(id)
    return tundra.sessions.close(id).catch((error: unknown) => {
      // The session could not be ended, so its terminal goes back on the canvas.
      closed.delete(id)
      if (node) changeWithoutUndo({ [id]: { ...node, workspace: useLayout.getState().activeId } })
      throw error
    })
  }
  await Promise.all(known.map(end))
}

/** Sessions whose terminal an undo has brought back, but which the main process still reports as finished. */
const reopening = new Set<SessionId>()

async function reopenSessions(ids: SessionId[]): Promise<void> {
  for (const id of ids) reopening.add(id)
  await Promise.all(ids.map((id) => tundra.sessions.reopen(id).finally(() => reopening.delete(id))))
}

/** Closing a terminal ends its session. One that an undo brings back is asleep. */
export const terminalClosing: Closing = { confirm: mayClose, close: endSessions, reopen: reopenSessions }

/** A script's command stays in sight for a moment after it ends, but only the last few do. */
const LINGER_MS = 5000
const MOST_LINGERING = 3

const endedAt = ({ startedAt, runtimeMs }: SessionView): number => Date.parse(startedAt) + runtimeMs

let timer: number | undefined

function matchNodesToSessions(): void {
  const { byId } = useSessions.getState()
  const unplaced = Object.values(byId).filter(
    ({ id, placed, shellWasLeft }) => !placed && !shellWasLeft && !closed.has(id),
  )
  const justEnded = unplaced.filter(
    (session) => session.state === 'exited' && isRecent(endedAt(session), LINGER_MS),
  )
  const scriptSessions = [
    ...unplaced.filter(({ state }) => state !== 'exited'),
    ...justEnded.sort((a, b) => endedAt(a) - endedAt(b)).slice(-MOST_LINGERING),
  ]

  const isOver = (id: string, transient: boolean): boolean =>
    transient
      ? !scriptSessions.some((session) => session.id === id)
      : Boolean(byId[id]?.shellWasLeft) && !reopening.has(id)
  const over = Object.values(useLayout.getState().nodes).flatMap((node) =>
    node.kind === 'terminal' && isOver(node.id, node.transient) ? node.id : [],
  )
  if (over.length > 0) {
    changeWithoutUndo(removalOf(over))
    forgetInHistory((id) => over.includes(id))
  }

  for (const session of scriptSessions)
    if (!nodeOf(session.id)) changeWithoutUndo({ [session.id]: terminalNodeFor(session, true) })
  clearTimeout(timer)
  if (justEnded.length > 0) timer = window.setTimeout(matchNodesToSessions, LINGER_MS / 5)
}

/** Keeps the canvas in step with sessions that start and end by themselves. Never moves the camera. */
export function followSessionNodes(): void {
  useSessions.subscribe(matchNodesToSessions)
  matchNodesToSessions()
}
