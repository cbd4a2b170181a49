import type { PointerEvent as ReactPointerEvent } from 'react'
import {
  boundsOf,
  clamp,
  contains,
  overlaps,
  type Point,
  type Rect,
  rectBetween,
  toWorld,
  zoomedAt,
} from '../../shared/geometry'
import { type CanvasNode, patchOf } from '../../shared/layout'
import { isContainer } from '../../shared/node-formats'
import { ALL_ANCHORS, type Anchors, snap } from '../../shared/snapping'
import { moveCamera, pointerPosition, useCamera, worldInView } from '../state/camera'
import { beginGesture, edit, endGesture, frontZ, nodeOf, shownNodes } from '../state/layout'
import { select, selectedNodes, useSelection, withMembers } from '../state/selection'
import { chooseNode, kindOf } from './node-kind'

/** A press that moves this far is a drag. */
export const THRESHOLD_PX = 3

interface DragSteps {
  start?(): void
  /** `delta` is in screen pixels, from where the pointer went down. */
  move(delta: Point, event: PointerEvent): void
  end?(): void
  /** The pointer came up without having moved. */
  click?(): void
}

/** Follows one pointer until it comes up, whatever it passes over. */
export function trackDrag(
  { clientX, clientY, pointerId, currentTarget }: ReactPointerEvent,
  steps: DragSteps,
): void {
  const tracking = new AbortController()
  const options = { signal: tracking.signal, capture: true }
  let hasMoved = false
  const onMove = (event: PointerEvent): void => {
    const delta = { x: event.clientX - clientX, y: event.clientY - clientY }
    if (!hasMoved && Math.hypot(delta.x, delta.y) < THRESHOLD_PX) return
    if (!hasMoved) {
      // The pointer is captured only once it has moved, or a plain click would lose its target.
      if (currentTarget.isConnected) currentTarget.setPointerCapture(pointerId)
      steps.start?.()
    }
    hasMoved = true
    steps.move(delta, event)
  }
  const onUp = (): void => {
    tracking.abort()
    if (hasMoved) steps.end?.()
    else steps.click?.()
  }
  addEventListener('pointermove', onMove, options)
  addEventListener('pointerup', onUp, options)
  addEventListener('pointercancel', onUp, options)
}

/** Wheel events closer together than this are one gesture. */
const GESTURE_GAP_MS = 160
/** A pinch sends small steps and a mouse wheel large ones, which are capped to feel alike. */
const ZOOM_STEP_CAP = 22
const ZOOM_PER_PIXEL = 0.01

let wheel = { owner: 'canvas', at: 0 }

function ownerOf(event: WheelEvent): 'canvas' | 'content' {
  const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY)
  return !isSideways && (event.target as Element).closest('[data-takes-wheel=true]') ? 'content' : 'canvas'
}

/** Pans or zooms. It must listen in the capture phase, to get the event before xterm does. */
export function onWheel(event: WheelEvent): void {
  const isZoom = event.ctrlKey || event.metaKey
  const isNew = event.timeStamp - wheel.at > GESTURE_GAP_MS
  wheel = { owner: isZoom ? 'canvas' : isNew ? ownerOf(event) : wheel.owner, at: event.timeStamp }
  const { maximized } = useSelection.getState()
  if (wheel.owner === 'content' || (maximized && !isZoom)) return
  event.preventDefault()
  event.stopPropagation()
  if (maximized) return

  const { camera } = useCamera.getState()
  const { deltaX, deltaY } = event
  if (isZoom) {
    const factor = Math.exp(-clamp(deltaY, -ZOOM_STEP_CAP, ZOOM_STEP_CAP) * ZOOM_PER_PIXEL)
    return moveCamera(zoomedAt(camera, pointerPosition(event), camera.zoom * factor))
  }
  const [x, y] = event.shiftKey && deltaX === 0 ? [deltaY, 0] : [deltaX, deltaY]
  moveCamera({ ...camera, x: camera.x - x, y: camera.y - y })
}

/**
 * A press ends the wheel gesture, so the next wheel event decides anew whether it scrolls a node or pans the
 * canvas.
 */
export function endWheelGesture(): void {
  wheel.at = -Infinity
}

export function startPan(event: ReactPointerEvent): void {
  const { camera } = useCamera.getState()
  trackDrag(event, {
    move: ({ x, y }) => moveCamera({ ...camera, x: camera.x + x, y: camera.y + y }),
    click: event.button === 0 ? () => select([]) : undefined,
  })
}

export function startBoxSelect(event: ReactPointerEvent): void {
  const at = (pointer: { clientX: number; clientY: number }): Point =>
    toWorld(useCamera.getState().camera, pointerPosition(pointer))
  const from = at(event)
  trackDrag(event, {
    move(_delta, moved) {
      const marquee = rectBetween(from, at(moved))
      const caught = shownNodes().filter((node) => (isContainer(node) ? contains : overlaps)(marquee, node))
      useSelection.setState({ marquee })
      select(caught.map(({ id }) => id))
    },
    end: () => useSelection.setState({ marquee: null }),
  })
}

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
    useSelection.setState({ guides: nudge.guides })
    return { x: Math.round(x + nudge.x), y: Math.round(y + nudge.y) }
  }
}

function endNodeDrag(): void {
  endGesture()
  useSelection.setState({ guides: [] })
}

/** A press on a node's handle: selects it, and drags the selection. */
export function startMove(event: ReactPointerEvent, id: string): void {
  const node = nodeOf(id)
  if (!node || event.button !== 0 || (event.target as Element).closest('button, input, textarea')) return
  const { selected, maximized } = useSelection.getState()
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
      // Only the place is set, since anything else about these nodes may have changed elsewhere by now.
      edit(
        Object.fromEntries(moving.map((from, at) => [from.id, { x: from.x + x, y: from.y + y, z: z + at }])),
      )
    },
    end: endNodeDrag,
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
    move: (delta, moved) => edit({ [id]: resized(from, edge, offsetFor(delta, moved)) }),
    end: endNodeDrag,
  })
}

export function moveSelection({ x, y }: Point): void {
  edit(patchOf(withMembers(selectedNodes()).map((node) => ({ ...node, x: node.x + x, y: node.y + y }))))
}

export function resizeSelection(by: Point): void {
  edit(patchOf(selectedNodes().map((node) => ({ ...node, ...resized(node, { x: 1, y: 1 }, by) }))))
}
