import {
  boundsOf,
  centerOf,
  fitting,
  overlaps,
  type Point,
  type Rect,
  revealing,
  revealingClear,
  zoomedAt,
} from '../../shared/geometry'
import { isTransient } from '../../shared/node-formats'
import { neighbour } from '../../shared/placing'
import { destination, flyTo, placeCamera, useCamera, worldInView } from '../state/camera'
import { activeWorkspace, nodeOf, shownNodes, useLayout } from '../state/layout'
import { rememberCamera } from '../state/persistence'
import { EMPTY_SELECTION, focusNode, selectedNodes, useSelection } from '../state/selection'
import { detailAt, useDetail } from './detail'
import { chooseNode, takesKeyboard } from './node-kind'

const isReadable = (): boolean => detailAt(destination().zoom, useDetail.getState().detail) === 'live'

export function switchWorkspace(id: string): void {
  if (id === useLayout.getState().activeId) return
  rememberCamera()
  useSelection.setState(({ focused, previous }) => ({ ...EMPTY_SELECTION, previous: focused ?? previous }))
  // The camera counts as moving, or the detail of the new workspace's nodes would be chosen with the old one's
  // camera.
  useCamera.setState({ isMoving: true })
  useLayout.setState({ activeId: id })
  placeCamera(activeWorkspace().camera)
}

export function zoomToFit(rects: Rect[]): void {
  if (rects.length > 0) flyTo(fitting(boundsOf(rects), useCamera.getState().viewport))
}

/** Zooms about the middle of the window. If the one selected node was in view, it stays in view. */
export function zoomTo(zoom: number): void {
  const { viewport } = useCamera.getState()
  const to = zoomedAt(destination(), { x: viewport.width / 2, y: viewport.height / 2 }, zoom)
  const [only, other] = selectedNodes()
  flyTo(only && !other && overlaps(only, worldInView()) ? revealing(to, only, viewport) : to)
}

export function panTo(rect: Rect, cameraFor = revealing): void {
  const camera = destination()
  const to = cameraFor(camera, rect, useCamera.getState().viewport)
  if (to.x !== camera.x || to.y !== camera.y) flyTo(to)
}

/** Moves as little as it takes for the rectangle to be in view and readable. */
export function reveal(rect: Rect): void {
  if (isReadable()) panTo(rect)
  else zoomToFit([rect])
}

/** Reveals a node that has just been added, and keeps it clear of the controls. */
export function revealNew(rect: Rect): void {
  if (isReadable()) panTo(rect, revealingClear)
  else zoomToFit([rect])
}

/** Shows a node, in whichever workspace it is, and focuses or selects it. */
export function goToNode(id: string): void {
  const node = nodeOf(id)
  if (!node) return
  switchWorkspace(node.workspace)
  const { viewport } = useCamera.getState()
  chooseNode(node)
  if (!takesKeyboard(node)) zoomToFit([node])
  else if (overlaps(node, worldInView())) reveal(node)
  // The camera jumps to a node that is out of view. An animation would be a blur, and would delay the terminal.
  else placeCamera(fitting(node, viewport, isReadable() ? destination().zoom : 1))
}

export function goToNeighbour(direction: Point): void {
  const candidates = shownNodes().filter(takesKeyboard)
  const from = selectedNodes()[0] ?? { ...centerOf(worldInView()), width: 0, height: 0 }
  const next =
    neighbour(from, candidates, direction) ??
    (useSelection.getState().focused ? undefined : candidates.at(-1))
  if (!next) return
  reveal(next)
  focusNode(next.id)
}

/** The keyboard goes to the front terminal, if one is readable. */
export function focusFrontNode(): void {
  const { detail, inView } = useDetail.getState()
  const front = shownNodes().findLast(
    (node) => detail === 'live' && inView.has(node.id) && !isTransient(node),
  )
  if (front) focusNode(front.id)
}

/** Switches to a workspace, and gives the keyboard to the terminal that was last used there. */
export function goToWorkspace(id: string): void {
  switchWorkspace(id)
  focusFrontNode()
}
