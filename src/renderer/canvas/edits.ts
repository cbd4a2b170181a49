import { boundsOf, fitting, grow, type Point, type Rect, type Size } from '../../shared/geometry'
import { applyToNodes, type CanvasNode, nodesIn, patchOf, removalOf } from '../../shared/layout'
import { type Color, isContainer, requireNodesFit } from '../../shared/node-formats'
import { frameAround, freePlace, GAP, GROUP_LABEL_PX, placeFor, tidied } from '../../shared/placing'
import { destination, useCamera, worldInView } from '../state/camera'
import { activeWorkspace, edit, frontZ, nodeOf, shownNodes, useLayout } from '../state/layout'
import { focusNode, membersOf, select, selectedNodes, useSelection, withMembers } from '../state/selection'
import { type History, stepThroughHistory } from '../state/undo'
import { panTo, switchWorkspace, zoomToFit } from './navigate'
import { type Closing, splitByKind, takesKeyboard } from './node-kind'

/** A free place of this size in the open workspace, as near to `at` as it can be. */
export function newBox(size: Size, at?: Point): Omit<CanvasNode, 'kind' | 'id'> {
  const scene = {
    nodes: shownNodes(),
    view: worldInView(),
    zoom: destination().zoom,
    selected: useSelection.getState().selected,
  }
  return {
    ...placeFor(size, scene, at),
    ...size,
    z: frontZ(),
    color: null,
    workspace: activeWorkspace().id,
  }
}

/** Adds a node, and puts the keyboard in its name or text. */
export function addAndEdit(node: CanvasNode): void {
  requireNodesFit([...shownNodes(), node])
  edit({ [node.id]: node })
  select([node.id])
  useSelection.setState({ editing: node.id })
}

/** The nodes for which closing means more than leaving the layout, by kind. */
const closingsOf = (nodes: CanvasNode[]): { closing: Closing; ids: string[] }[] =>
  splitByKind(nodes).flatMap(([{ closing }, own]) =>
    closing && own.length > 0 ? { closing, ids: own.map(({ id }) => id) } : [],
  )

async function mayClose(nodes: CanvasNode[], isDeliberate: boolean): Promise<boolean> {
  for (const { closing, ids } of closingsOf(nodes))
    if (!(await closing.confirm(ids, isDeliberate))) return false
  return true
}

/** Ends whatever these nodes hold, without asking. Call it just before they leave the layout. */
export async function releaseNodes(nodes: CanvasNode[]): Promise<void> {
  await Promise.all(closingsOf(nodes).map(({ closing, ids }) => closing.close(ids)))
}

/** Asks first if something would be lost. Closing a container leaves its members. */
export async function closeNodes(ids: string[]): Promise<void> {
  const nodes = ids.flatMap((id) => nodeOf(id) ?? [])
  if (!(await mayClose(nodes, ids.length === 1))) return
  const releasing = releaseNodes(nodes)
  edit(removalOf(ids.filter(nodeOf)))
  await releasing
}

/** A node that this takes away is closed, and one that it brings back is reopened. */
export async function undoOrRedo(direction: keyof History): Promise<void> {
  const patch = useLayout.getState().history[direction].at(-1)
  if (!patch) return
  const ids = Object.keys(patch)
  const after = applyToNodes(useLayout.getState().nodes, patch)
  const leaving = ids.flatMap((id) => (patch[id] ? [] : (nodeOf(id) ?? [])))
  const returning = ids.flatMap((id) => (nodeOf(id) ? [] : (after[id] ?? [])))
  if (leaving.length > 0 && !(await mayClose(leaving, false))) return
  // The user may have made another edit while the question was open.
  if (patch !== useLayout.getState().history[direction].at(-1)) return

  const [touched] = ids.flatMap((id) => after[id] ?? nodeOf(id) ?? [])
  const work = [releaseNodes(leaving), ...closingsOf(returning).map((each) => each.closing.reopen(each.ids))]
  useLayout.setState(({ nodes, history }) => stepThroughHistory(nodes, history, direction))
  if (touched) switchWorkspace(touched.workspace)
  const [only, other] = returning.filter(takesKeyboard)
  if (only && !other) focusNode(only.id)
  await Promise.all(work)
}

export function colorSelection(color: Color | null): void {
  edit(patchOf(selectedNodes().map((node) => ({ ...node, color }))))
}

/** The room that a node needs at this zoom. A group needs it for its label too. */
function roomFor(node: CanvasNode, zoom: number): Rect {
  if (!isContainer(node)) return node
  const label = Math.ceil(GROUP_LABEL_PX.height / zoom)
  const width = Math.max(node.width, Math.ceil(GROUP_LABEL_PX.width / zoom))
  return grow({ x: node.x, y: node.y - label, width, height: node.height + label }, GAP)
}

const movedBy = (nodes: CanvasNode[], x: number, y: number): CanvasNode[] =>
  nodes.map((node) => ({ ...node, x: node.x + x, y: node.y + y }))

/** Lays the nodes out in a grid. A group moves as one, with its members. */
function tidyNodes(nodes: CanvasNode[], zoom: number): CanvasNode[] {
  const inner = new Set(nodes.flatMap((node) => membersOf(node)))
  const boxes = nodes.filter((node) => !inner.has(node)).map((node) => ({ ...roomFor(node, zoom), node }))
  return tidied(boxes, useCamera.getState().viewport).flatMap(({ x, y, node }) => {
    const from = roomFor(node, zoom)
    return movedBy(withMembers([node]), x - from.x, y - from.y)
  })
}

/** Moves the nodes as one, as little as it takes to be clear of the others. */
function clearOf(others: CanvasNode[], nodes: CanvasNode[], zoom: number): CanvasNode[] {
  const bounds = boundsOf(nodes.map((node) => roomFor(node, zoom)))
  const taken = others.filter((node) => !isContainer(node))
  const groups = others.filter(isContainer).map((node) => roomFor(node, zoom))
  const { x, y } = freePlace(bounds, taken, worldInView(), groups)
  return movedBy(nodes, x - bounds.x, y - bounds.y)
}

/** The zoom at which the tidied nodes fit in the window. Room for labels lowers it, and then they need more room. */
function zoomAfterTidying(nodes: CanvasNode[]): number {
  let zoom = 1
  for (;;) {
    const fitted = fitting(boundsOf(tidyNodes(nodes, zoom)), useCamera.getState().viewport).zoom
    if (fitted >= zoom || !nodes.some(isContainer)) return zoom
    zoom = fitted * 0.95
  }
}

/** Tidies the inside of one selected group, or several selected nodes, or else everything. */
export function tidy(): void {
  const selected = selectedNodes()
  const group = selected.length === 1 && isContainer(selected[0]!) ? selected[0]! : null
  const nodes = group ? membersOf(group) : selected.length > 1 ? selected : shownNodes()
  if (nodes.length === 0) return
  const moving = new Set([group, ...withMembers(nodes)])
  const zoom = selected.length < 2 ? zoomAfterTidying(nodes) : useCamera.getState().camera.zoom
  const others = shownNodes().filter((node) => !moving.has(node))
  const moved = clearOf(others, tidyNodes(nodes, zoom), zoom)
  const frame = frameAround(moved.map((node) => roomFor(node, zoom)))
  edit(patchOf(group ? [...moved, { ...group, ...frame }] : moved))
  if (selected.length < 2) zoomToFit(moved)
  else panTo(boundsOf(moved))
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
