import type { SessionId } from '../../shared/session'
import type { Color } from '../../shared/workspace'
import { tundra } from '../bridge'
import { freePlace, GAP, tidied } from '../canvas/arrange'
import { useCamera } from '../canvas/camera-store'
import { boundsOf, grow } from '../canvas/geometry'
import { switchWorkspace, zoomToFit } from '../canvas/navigate'
import {
  focusTerminal,
  membersOf,
  select,
  selectedNodes,
  terminalsAmong,
  withMembers,
} from '../canvas/view-store'
import { describeLiveWork } from '../sessions/session-actions'
import { sessionOf } from '../sessions/session-store'
import { confirm } from '../ui/confirm'
import { type CanvasNode, type History, patchOf, removalOf, travel } from './layout'
import { change, edit, nodeOf, nodesIn, shownNodes, useLayout } from './layout-store'

/** Sessions whose terminal the user closed. They must not be shown again as a script's. */
export const closed = new Set<SessionId>()

/** Only a terminal that was closed by itself, on purpose, loses a draft or its variables unasked. */
async function mayClose(ids: SessionId[], isDeliberate: boolean): Promise<boolean> {
  const items = ids.length > 0 ? await describeLiveWork(ids, isDeliberate) : []
  const title = ids.length === 1 ? 'Close this terminal?' : `Close ${ids.length} terminals?`
  const action = ids.length === 1 ? 'Close terminal' : 'Close terminals'
  return items.length === 0 || confirm({ title, detail: 'This would be lost:', items, action })
}

export async function endSessions(ids: SessionId[]): Promise<void> {
  const known = ids.filter((id) => sessionOf(id))
  for (const id of known) closed.add(id)
  const end = (id: SessionId): Promise<void> => {
    const node = nodeOf(id)
    return tundra.sessions.close(id).catch((error: unknown) => {
      // It is still running, so it must stay in sight.
      closed.delete(id)
      if (node) change({ [id]: { ...node, workspace: useLayout.getState().activeId } })
      throw error
    })
  }
  await Promise.all(known.map(end))
}

/** Asks first if a program is running. Closing a group leaves its members. */
export async function closeNodes(ids: string[]): Promise<void> {
  const terminals = terminalsAmong(ids.flatMap((id) => nodeOf(id) ?? []))
  if (!(await mayClose(terminals, ids.length === 1))) return
  const ending = endSessions(terminals)
  edit(removalOf(ids.filter(nodeOf)))
  await ending
}

/** Sessions whose terminal is back, but which main still reports as finished. */
export const reopening = new Set<SessionId>()

/** A terminal that this takes away is closed, and one that it brings back is asleep. */
export async function undoOrRedo(direction: keyof History): Promise<void> {
  const patch = useLayout.getState().history[direction].at(-1)
  if (!patch) return
  const leaving = terminalsAmong(Object.keys(patch).flatMap((id) => (patch[id] ? [] : (nodeOf(id) ?? []))))
  const returning = terminalsAmong(
    Object.values(patch).flatMap((node) => (node && !nodeOf(node.id) ? node : [])),
  )
  if (leaving.length > 0 && !(await mayClose(leaving, false))) return
  if (patch !== useLayout.getState().history[direction].at(-1)) return

  const [touched] = Object.entries(patch).flatMap(([id, node]) => node ?? nodeOf(id) ?? [])
  for (const id of returning) reopening.add(id)
  const ending = endSessions(leaving)
  useLayout.setState(({ nodes, history }) => travel(nodes, history, direction))
  if (touched) switchWorkspace(touched.workspace)
  if (returning.length === 1) focusTerminal(returning[0]!)
  await Promise.all([
    ending,
    ...returning.map((id) => tundra.sessions.reopen(id).finally(() => reopening.delete(id))),
  ])
}

export function colorSelection(color: Color | null): void {
  edit(patchOf(selectedNodes().map((node) => ({ ...node, color }))))
}

/** Lays the nodes out in a grid. A group moves as one, with its members. */
function tidyNodes(nodes: CanvasNode[]): CanvasNode[] {
  const inner = new Set(nodes.flatMap((node) => membersOf(node)))
  const outer = nodes.filter((node) => !inner.has(node))
  // The extra room is for a group's label.
  const boxes = outer.map((node) => ({ ...(node.kind === 'group' ? grow(node, GAP) : node), node }))
  return tidied(boxes, useCamera.getState().viewport).flatMap(({ x, y, node }) => {
    const inset = node.kind === 'group' ? GAP : 0
    return withMembers([node]).map((moved) => ({
      ...moved,
      x: moved.x + x + inset - node.x,
      y: moved.y + y + inset - node.y,
    }))
  })
}

/** Tidies the inside of one selected group, or several selected nodes, or else everything. */
export function tidy(): void {
  const selected = selectedNodes()
  const group = selected.length === 1 && selected[0]?.kind === 'group' ? selected[0] : null
  const nodes = group ? membersOf(group) : selected.length > 1 ? selected : shownNodes()
  if (nodes.length === 0) return
  const moved = tidyNodes(nodes)
  edit(patchOf(group ? [...moved, { ...group, ...grow(boundsOf(moved), GAP) }] : moved))
  if (selected.length < 2) zoomToFit(moved)
}

export function moveSelectionTo(workspace: string): void {
  const moving = withMembers(selectedNodes())
  const bounds = boundsOf(moving)
  const taken = nodesIn(useLayout.getState().nodes, workspace)
  const { camera } = useLayout.getState().workspaces[workspace]!
  const wanted = { ...bounds, x: GAP - camera.x / camera.zoom, y: GAP - camera.y / camera.zoom }
  const { x, y } = freePlace(wanted, taken, wanted)
  select([])
  edit(
    patchOf(
      moving.map((node) => ({ ...node, workspace, x: node.x + x - bounds.x, y: node.y + y - bounds.y })),
    ),
  )
}
