import type { PointerEvent as ReactPointerEvent } from 'react'
import { useCamera, worldInView } from '../state/camera'
import { boundsOf, overlaps, type Point, type Rect } from '../state/geometry'
import { beginGesture, edit, endGesture, frontZ, nodeOf, shownNodes } from '../state/layout'
import { type CanvasNode, patchOf } from '../state/layout-patches'
import { select, selectedNodes, useView, withMembers } from '../state/selection'
import { trackDrag } from './drag'
import { chooseNode, kindOf } from './node-kind'
import { ALL_ANCHORS, type Anchors, snap } from './snap'

const SNAP_PX = 6

/** Turns the pointer's travel into a world offset, nudged to line up with other nodes unless Alt is held. */
function snapper(moving: CanvasNode[], anchors: Anchors): (delta: Point, event: PointerEvent) => Point {
  const start = boundsOf(moving)
  const view = worldInView()
  const others = shownNodes().filter(
    (node) => overlaps(node, view) && !moving.some(({ id }) => id === node.id),
  )
  return (delta, { altKey }) => {
    const { zoom } = useCamera.getState().camera
    const [x, y] = [delta.x / zoom, delta.y / zoom]
    const nudge = snap(
      { ...start, x: start.x + x, y: start.y + y },
      anchors,
      altKey ? [] : others,
      SNAP_PX / zoom,
    )
    useView.setState({ guides: nudge.guides })
    return { x: Math.round(x + nudge.x), y: Math.round(y + nudge.y) }
  }
}

function end(): void {
  endGesture()
  useView.setState({ guides: [] })
}

/** A press on a node's handle: selects it, and drags the selection. */
export function startMove(event: ReactPointerEvent, id: string): void {
  const node = nodeOf(id)
  if (!node || event.button !== 0 || (event.target as Element).closest('button, input, textarea')) return
  const { selected, maximized } = useView.getState()
  if (event.shiftKey)
    return select(selected.includes(id) ? selected.filter((other) => other !== id) : [...selected, id])
  if (maximized) return
  if (!selected.includes(id)) chooseNode(node)

  const moving = withMembers(selectedNodes()).sort((a, b) => a.z - b.z)
  const offsetFor = snapper(moving, ALL_ANCHORS)
  const z = frontZ()
  trackDrag(event, {
    start: beginGesture,
    move(delta, moved) {
      const { x, y } = offsetFor(delta, moved)
      edit(patchOf(moving.map((from, at) => ({ ...from, x: from.x + x, y: from.y + y, z: z + at }))))
    },
    end,
    click: () => chooseNode(node),
  })
}

/** `edge` is -1 for the left or top, 1 for the right or bottom, and 0 for neither. */
function resized(from: CanvasNode, edge: Point, by: Point): Rect {
  const { smallestSize } = kindOf(from)
  const width = Math.max(smallestSize.width, from.width + by.x * edge.x)
  const height = Math.max(smallestSize.height, from.height + by.y * edge.y)
  return {
    x: edge.x < 0 ? from.x + from.width - width : from.x,
    y: edge.y < 0 ? from.y + from.height - height : from.y,
    width,
    height,
  }
}

export function startResize(event: ReactPointerEvent, id: string, edge: Point): void {
  const from = nodeOf(id)
  if (!from || event.button !== 0) return
  event.stopPropagation()
  const anchor = (side: number): number[] => (side === 0 ? [] : [(side + 1) / 2])
  const offsetFor = snapper([from], { x: anchor(edge.x), y: anchor(edge.y) })
  trackDrag(event, {
    start: beginGesture,
    move: (delta, moved) => edit({ [id]: { ...from, ...resized(from, edge, offsetFor(delta, moved)) } }),
    end,
  })
}

export function moveSelection({ x, y }: Point): void {
  edit(patchOf(withMembers(selectedNodes()).map((node) => ({ ...node, x: node.x + x, y: node.y + y }))))
}

export function resizeSelection(by: Point): void {
  edit(patchOf(selectedNodes().map((node) => ({ ...node, ...resized(node, { x: 1, y: 1 }, by) }))))
}
