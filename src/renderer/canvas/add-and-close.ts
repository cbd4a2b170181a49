import { requireNodesFit } from '../../shared/limits'
import { isContainer, MAX_COORDINATE } from '../../shared/node-formats'
import { worldInView } from '../state/camera'
import { clamp, overlaps, type Point, type Rect, type Size } from '../state/geometry'
import { activeWorkspace, edit, frontZ, nodeOf, shownNodes, useLayout } from '../state/layout'
import { type CanvasNode, type History, removalOf, stepThroughHistory } from '../state/layout-patches'
import { focusNode, select, selectedNodes, useSelection } from '../state/selection'
import { freePlace, GAP } from './arrange'
import { switchWorkspace } from './navigate'
import { type Closing, splitByKind, takesKeyboard } from './node-kind'

/**
 * Where a new node goes if no place was given: beside the selection if that is in view, else at the view's
 * top left.
 */
function defaultPlace(view: Rect): Point {
  const [beside] = selectedNodes().filter((node) => !isContainer(node) && overlaps(node, view))
  return beside ?? { x: view.x + GAP * 1.5, y: view.y + GAP * 1.5 }
}

/** A free place of this size in the open workspace, as near to `at` as it can be. */
export function newBox(size: Size, at?: Point): Omit<CanvasNode, 'kind' | 'id'> {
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
  const leaving = Object.keys(patch).flatMap((id) => (patch[id] ? [] : (nodeOf(id) ?? [])))
  const returning = Object.values(patch).flatMap((node) => (node && !nodeOf(node.id) ? node : []))
  if (leaving.length > 0 && !(await mayClose(leaving, false))) return
  // The user may have made another edit while the question was open.
  if (patch !== useLayout.getState().history[direction].at(-1)) return

  const [touched] = Object.entries(patch).flatMap(([id, node]) => node ?? nodeOf(id) ?? [])
  const work = [
    releaseNodes(leaving),
    ...closingsOf(returning).map(({ closing, ids }) => closing.reopen(ids)),
  ]
  useLayout.setState(({ nodes, history }) => stepThroughHistory(nodes, history, direction))
  if (touched) switchWorkspace(touched.workspace)
  const [only, other] = returning.filter(takesKeyboard)
  if (only && !other) focusNode(only.id)
  await Promise.all(work)
}
