import { centerOf, clamp, type Point, type Rect, type Size } from '../../shared/geometry'
import { type Camera, MAX_ZOOM, MIN_ZOOM } from '../../shared/workspace'

const MARGIN = 32
/** The margin at the bottom, which keeps the zoom controls from covering a terminal's last line. */
const ABOVE_CONTROLS = 52
const MOST_STRETCH = 1.25

export const toWorld = ({ x, y, zoom }: Camera, point: Point): Point => ({
  x: (point.x - x) / zoom,
  y: (point.y - y) / zoom,
})

export function toScreen({ x, y, zoom }: Camera, rect: Rect): Rect {
  return { x: rect.x * zoom + x, y: rect.y * zoom + y, width: rect.width * zoom, height: rect.height * zoom }
}

export function visibleWorld(camera: Camera, { width, height }: Size): Rect {
  return { ...toWorld(camera, { x: 0, y: 0 }), width: width / camera.zoom, height: height / camera.zoom }
}

/** Whether what was drawn at one zoom looks good enough at another, until the camera settles. */
export const mayStretch = (drawnAt: number, zoom: number): boolean =>
  Math.max(zoom / drawnAt, drawnAt / zoom) <= MOST_STRETCH

/** Keeps the world point under `anchor` where it is on screen. */
export function zoomedAt(camera: Camera, anchor: Point, wanted: number): Camera {
  const zoom = clamp(wanted, MIN_ZOOM, MAX_ZOOM)
  const { x, y } = toWorld(camera, anchor)
  return { x: anchor.x - x * zoom, y: anchor.y - y * zoom, zoom }
}

export function centeredOn({ x, y }: Point, viewport: Size, zoom: number): Camera {
  return { x: viewport.width / 2 - x * zoom, y: viewport.height / 2 - y * zoom, zoom }
}

export function fitting(rect: Rect, viewport: Size, mostZoom = 1): Camera {
  const zoom = Math.min(
    (viewport.width - MARGIN * 2) / rect.width,
    (viewport.height - MARGIN * 2) / rect.height,
  )
  return centeredOn(centerOf(rect), viewport, clamp(zoom, MIN_ZOOM, mostZoom))
}

/** The least pan that brings the rectangle into view, or its top left corner if it is too large. */
export function revealing(camera: Camera, rect: Rect, viewport: Size): Camera {
  const shown = toScreen(camera, rect)
  const shift = (start: number, length: number, room: number, endMargin: number): number =>
    start >= 0 && start + length <= room
      ? 0
      : Math.max(Math.min(0, room - endMargin - start - length), MARGIN - start)
  return {
    ...camera,
    x: camera.x + shift(shown.x, shown.width, viewport.width, MARGIN),
    y: camera.y + shift(shown.y, shown.height, viewport.height, ABOVE_CONTROLS),
  }
}
