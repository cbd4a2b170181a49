import { flushSync } from 'react-dom'
import type { NewSession } from '../../../shared/bridge/sessions'
import type { Point, Size } from '../../../shared/geometry'
import type { CanvasNode } from '../../../shared/layout'
import { nodeForSession, requireNodesFit } from '../../../shared/node-formats'
import { boxFor, cellsIn } from '../../../shared/cells'
import { type HostId, LOCAL_HOST, type SessionId, type TerminalSize } from '../../../shared/session'
import type { SessionView } from '../../../shared/session-view'
import { newBox } from '../../canvas/edits'
import { goToNode, revealNew } from '../../canvas/navigate'
import type { Closing } from '../../canvas/node-kind'
import { tundra } from '../../state/bridge'
import { useCamera, worldInView } from '../../state/camera'
import { activeWorkspace, changeWithoutUndo, edit, nodeOf, shownNodes, useLayout } from '../../state/layout'
import { currentTerminal, focusNode, useSelection } from '../../state/selection'
import { describeLiveWork } from '../../state/session-actions'
import { sessionOf } from '../../state/sessions'
import { useSettings } from '../../state/settings'
import { confirm } from '../../ui/questions'
import { useFont } from './font'
import { holdTyping } from './typing'

function newTerminalSize(): TerminalSize {
  const { newTerminalColumns: cols, newTerminalRows: rows } = useSettings.getState()
  return { cols, rows }
}

const cell = (): Size => useFont.getState().cell

export function terminalNodeFor(
  session: SessionView,
  at?: Point,
  size = boxFor(session, cell()),
): CanvasNode {
  return { ...newBox(size, at), kind: 'terminal', id: session.id, transient: false }
}

/** Creates a session for a box of this size. `place` puts its terminal in the layout, and that gets the keyboard. */
export async function openTerminal(
  request: NewSession & { host: HostId },
  box: Size,
  place: (session: SessionView) => void,
): Promise<SessionId> {
  // Checked first, so that no session is started for a node that would be refused.
  requireNodesFit([...shownNodes(), nodeForSession('', { x: 0, y: 0, ...box }, false)])
  // A remote host may ask for a password first, which must not be taken for typing ahead.
  const release = request.host === LOCAL_HOST ? holdTyping() : () => ''
  try {
    const session = await tundra.sessions.create({ ...request, size: cellsIn(box, cell()), placed: true })
    flushSync(() => {
      place(session)
      focusNode(session.id)
    })
    const typed = release()
    if (typed) tundra.terminal.write(session.id, typed)
    return session.id
  } finally {
    release()
  }
}

/** The terminal that the user is in. A click on the ground, which a new one `at` a place follows, has just left it. */
function terminalInUse(at?: Point): SessionView | undefined {
  const left = at && nodeOf(useSelection.getState().previous ?? '')
  return sessionOf(currentTerminal() ?? (left?.workspace === activeWorkspace().id ? left.id : ''))
}

function startingFolder(host: HostId, at?: Point): Pick<NewSession, 'cwd' | 'inFolderOf'> {
  const { defaultFolder } = useSettings.getState()
  if (host === LOCAL_HOST && defaultFolder) return { cwd: defaultFolder }
  const inUse = terminalInUse(at)
  return inUse?.host === host ? { inFolderOf: inUse.id } : {}
}

/** Opens a terminal in the next free place, or as near to `at` as it can be. */
export async function newTerminal(
  request: NewSession = {},
  at?: Point,
  box = boxFor(newTerminalSize(), cell()),
): Promise<SessionId> {
  const host = request.host ?? activeWorkspace().defaultHost ?? LOCAL_HOST
  const folder = request.cwd || request.inFolderOf ? {} : startingFolder(host, at)
  const id = await openTerminal({ ...request, ...folder, host }, box, (session) =>
    edit({ [session.id]: terminalNodeFor(session, at, box) }),
  )
  const node = nodeOf(id)
  if (node) revealNew(node)
  return id
}

export async function duplicateTerminal(id: SessionId): Promise<void> {
  const [node, session] = [nodeOf(id), sessionOf(id)]
  if (node && session)
    await newTerminal({ inFolderOf: id, host: session.host }, node, {
      width: node.width,
      height: node.height,
    })
}

/** Goes to a session's terminal, first giving it one if no canvas shows it. */
export function showSession(session: SessionView): void {
  if (!nodeOf(session.id)) edit({ [session.id]: terminalNodeFor(session) })
  goToNode(session.id)
}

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
  const end = (id: SessionId): Promise<void> => {
    const node = nodeOf(id)
    return tundra.sessions.close(id).catch((error: unknown) => {
      // The session could not be ended, so its terminal goes back on the canvas.
      if (node) changeWithoutUndo({ [id]: { ...node, workspace: useLayout.getState().activeId } })
      throw error
    })
  }
  await Promise.all(known.map(end))
}

async function reopenSessions(ids: SessionId[]): Promise<void> {
  await Promise.all(ids.map((id) => tundra.sessions.reopen(id)))
}

/** Closing a terminal ends its session. One that an undo brings back is asleep. */
export const terminalClosing: Closing = { confirm: mayClose, close: endSessions, reopen: reopenSessions }

/** Tells the service what the user is looking at, so that the terminals which scripts start appear there. */
export function reportView(): void {
  let last = ''
  const report = (): void => {
    if (useCamera.getState().isMoving) return
    const { selected } = useSelection.getState()
    const { zoom } = useCamera.getState().camera
    const view = {
      workspace: useLayout.getState().activeId,
      view: worldInView(),
      zoom,
      selected,
      cell: cell(),
    }
    const summary = JSON.stringify(view)
    if (summary !== last) tundra.workspaces.reportView(view)
    last = summary
  }
  for (const store of [useCamera, useSelection, useFont]) store.subscribe(report)
  report()
}
