import { flushSync } from 'react-dom'
import type { NewSession } from '../../shared/bridge/sessions'
import { requireNodesFit } from '../../shared/limits'
import { isContainer, MAX_COORDINATE } from '../../shared/node-formats'
import { LOCAL_HOST, type SessionId } from '../../shared/session'
import type { SessionView } from '../../shared/session-view'
import { boxFor, cellsIn } from '../nodes/terminal/metrics'
import { holdTyping } from '../nodes/terminal/typing'
import { tundra } from '../state/bridge'
import { worldInView } from '../state/camera'
import { centerOf, clamp, overlaps, type Point, type Rect, type Size } from '../state/geometry'
import { activeWorkspace, edit, frontZ, nodeOf, shownNodes } from '../state/layout'
import type { CanvasNode } from '../state/layout-patches'
import { focusTerminal, select, selectedNodes, useView, withMembers } from '../state/selection'
import { sessionOf } from '../state/sessions'
import { useSettings } from '../state/settings'
import { frameAround, freePlace, GAP } from './arrange'
import { goToTerminal, reveal } from './navigate'

const NEW_TERMINAL = { cols: 80, rows: 24 }
const NEW_NOTE = { width: 260, height: 180 }
const EMPTY_GROUP = { width: 760, height: 560 }

/** With nothing asked for: beside the selection if that is in view, else at the view's top left. */
function defaultPlace(view: Rect): Point {
  const [beside] = selectedNodes().filter((node) => !isContainer(node) && overlaps(node, view))
  return beside ?? { x: view.x + GAP * 1.5, y: view.y + GAP * 1.5 }
}

function newBox(size: Size, at?: Point): Omit<CanvasNode, 'kind' | 'id'> {
  const view = worldInView()
  const taken = shownNodes().filter((node) => !isContainer(node))
  const groups = shownNodes().filter(isContainer)
  const { x, y } = at ?? defaultPlace(view)
  const place = freePlace({ x, y, ...size }, taken, view, groups)
  return {
    x: clamp(place.x, -MAX_COORDINATE, MAX_COORDINATE),
    y: clamp(place.y, -MAX_COORDINATE, MAX_COORDINATE),
    ...size,
    z: frontZ(),
    color: null,
    workspace: activeWorkspace().id,
  }
}

export function terminalNodeFor(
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
      focusTerminal(node.id)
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
  goToTerminal(session.id)
}

function addAndEdit(node: CanvasNode): void {
  requireNodesFit([...shownNodes(), node])
  edit({ [node.id]: node })
  select([node.id])
  useView.setState({ editing: node.id })
}

export function newNote(at?: Point): void {
  const node: CanvasNode = { ...newBox(NEW_NOTE, at), kind: 'note', id: crypto.randomUUID(), text: '' }
  addAndEdit(node)
  reveal(node)
}

/** Around the selection, or an empty one if nothing is selected. */
export function newGroup(at?: Point): void {
  const members = withMembers(selectedNodes())
  const box = newBox(EMPTY_GROUP, at ?? centerOf(worldInView()))
  const around = members.length > 0 ? frameAround(members) : {}
  addAndEdit({ ...box, ...around, kind: 'group', id: crypto.randomUUID(), name: 'Group' })
}
