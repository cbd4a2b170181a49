import type { Point, Size } from '../../shared/geometry'
import { applyToNodes, type CanvasNode, removalOf } from '../../shared/layout'
import { requireNodesFit } from '../../shared/node-formats'
import { placeFor } from '../../shared/placing'
import { worldInView } from '../state/camera'
import { activeWorkspace, edit, frontZ, nodeOf, shownNodes, useLayout } from '../state/layout'
import { focusNode, select, useSelection } from '../state/selection'
import { type History, stepThroughHistory } from '../state/undo'
import { switchWorkspace } from './navigate'
import { type Closing, splitByKind, takesKeyboard } from './node-kind'

/** A free place of this size in the open workspace, as near to `at` as it can be. */
export function newBox(size: Size, at?: Point): Omit<CanvasNode, 'kind' | 'id'> {
  const scene = { nodes: shownNodes(), view: worldInView(), selected: useSelection.getState().selected }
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
