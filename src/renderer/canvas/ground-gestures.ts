import type { PointerEvent } from 'react'
import { isContainer } from '../../shared/node-formats'
import { moveCamera, pointerPosition, useCamera } from '../state/camera'
import { toWorld, zoomedAt } from '../state/camera-math'
import { clamp, contains, overlaps, type Point, rectBetween } from '../state/geometry'
import { shownNodes } from '../state/layout'
import { select, useView } from '../state/selection'
import { trackDrag } from './drag'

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

/** Must listen in the capture phase, to take the event before xterm does. */
export function onWheel(event: WheelEvent): void {
  const isZoom = event.ctrlKey || event.metaKey
  const isNew = event.timeStamp - wheel.at > GESTURE_GAP_MS
  wheel = { owner: isZoom ? 'canvas' : isNew ? ownerOf(event) : wheel.owner, at: event.timeStamp }
  const { maximized } = useView.getState()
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

/** A press starts something new, so the next wheel event picks its owner afresh. */
export function endWheelGesture(): void {
  wheel.at = -Infinity
}

export function startPan(event: PointerEvent): void {
  const { camera } = useCamera.getState()
  trackDrag(event, {
    move: ({ x, y }) => moveCamera({ ...camera, x: camera.x + x, y: camera.y + y }),
    click: event.button === 0 ? () => select([]) : undefined,
  })
}

export function startBoxSelect(event: PointerEvent): void {
  const at = (pointer: { clientX: number; clientY: number }): Point =>
    toWorld(useCamera.getState().camera, pointerPosition(pointer))
  const from = at(event)
  trackDrag(event, {
    move(_delta, moved) {
      const marquee = rectBetween(from, at(moved))
      const caught = shownNodes().filter((node) => (isContainer(node) ? contains : overlaps)(marquee, node))
      useView.setState({ marquee })
      select(caught.map(({ id }) => id))
    },
    end: () => useView.setState({ marquee: null }),
  })
}
