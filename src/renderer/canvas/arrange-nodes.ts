import { boundsOf, grow } from '../../shared/geometry'
import { nodesIn, type CanvasNode, patchOf } from '../../shared/layout'
import { type Color, isContainer } from '../../shared/node-formats'
import { freePlace, GAP, tidied } from '../../shared/placing'
import { useCamera, worldInView } from '../state/camera'
import { edit, shownNodes, useLayout } from '../state/layout'
import { membersOf, select, selectedNodes, withMembers } from '../state/selection'
import { frameAround } from './arrange'
import { panTo, zoomToFit } from './navigate'

export function colorSelection(color: Color | null): void {
  edit(patchOf(selectedNodes().map((node) => ({ ...node, color }))))
}

/** Lays the nodes out in a grid. A group moves as one, with its members. */
function tidyNodes(nodes: CanvasNode[]): CanvasNode[] {
  const inner = new Set(nodes.flatMap((node) => membersOf(node)))
  const outer = nodes.filter((node) => !inner.has(node))
  // The extra room is for a group's label.
  const boxes = outer.map((node) => ({ ...(isContainer(node) ? grow(node, GAP) : node), node }))
  return tidied(boxes, useCamera.getState().viewport).flatMap(({ x, y, node }) => {
    const inset = isContainer(node) ? GAP : 0
    return withMembers([node]).map((moved) => ({
      ...moved,
      x: moved.x + x + inset - node.x,
      y: moved.y + y + inset - node.y,
    }))
  })
}

/** Moves the nodes as one, as little as it takes to be clear of the others. */
function clearOf(others: CanvasNode[], nodes: CanvasNode[]): CanvasNode[] {
  const bounds = boundsOf(nodes)
  const taken = others.filter((node) => !isContainer(node))
  const groups = others.filter(isContainer)
  const { x, y } = freePlace(bounds, taken, worldInView(), groups)
  return nodes.map((node) => ({ ...node, x: node.x + x - bounds.x, y: node.y + y - bounds.y }))
}

/** Tidies the inside of one selected group, or several selected nodes, or else everything. */
export function tidy(): void {
  const selected = selectedNodes()
  const group = selected.length === 1 && isContainer(selected[0]!) ? selected[0]! : null
  const nodes = group ? membersOf(group) : selected.length > 1 ? selected : shownNodes()
  if (nodes.length === 0) return
  const moving = new Set([group, ...withMembers(nodes)])
  const moved = clearOf(
    shownNodes().filter((node) => !moving.has(node)),
    tidyNodes(nodes),
  )
  edit(patchOf(group ? [...moved, { ...group, ...frameAround(moved) }] : moved))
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
