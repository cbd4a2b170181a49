import { type CanvasNode, entryOf, type Nodes, nodesIn, type NodesPatch } from '../../shared/layout'
import { frameForTask, isTransient, NEW_REVIEW_SIZE } from '../../shared/node-formats'
import { frameAround, GAP, LABEL_ROOM, placeFor, placeInGroup, type Scene } from '../../shared/placing'

/** The patch that puts a new terminal in its task's group, and first makes that group if no workspace has it. */
export function placeInTask(
  terminal: CanvasNode,
  task: { id: string; name: string },
  nodes: Nodes,
  seen: Omit<Scene, 'nodes'>,
): NodesPatch {
  const group = entryOf(nodes, task.id)
  const workspace = group?.workspace ?? terminal.workspace
  const scene = { ...seen, nodes: nodesIn(nodes, workspace), selected: [] }
  const node = { ...terminal, workspace, z: Math.max(0, ...scene.nodes.map(({ z }) => z)) + 1 }
  if (group) {
    // A script's terminal leaves by itself, and the frame would stay too large.
    const found = isTransient(node) ? null : placeInGroup(node, group, scene.nodes)
    const place = found?.place ?? placeFor(node, scene, group)
    return { [node.id]: { ...node, ...place }, ...(found && { [group.id]: found.frame }) }
  }
  // Room is left beside the terminal, for the task's review.
  const room = { width: node.width + NEW_REVIEW_SIZE.width + 3 * GAP, height: node.height + LABEL_ROOM + GAP }
  const { x, y } = placeFor(room, { ...scene, avoidsGroups: true })
  const placed = { ...node, x: x + GAP, y: y + LABEL_ROOM }
  return { [node.id]: placed, [task.id]: { ...frameForTask(task, frameAround([placed])), workspace } }
}
