import { type Camera, MAX_ZOOM, MIN_ZOOM } from './workspace'

export interface Point {
  x: number
  y: number
}

export interface Size {
  width: number
  height: number
}

export type Rect = Point & Size

export const clamp = (value: number, least: number, most: number): number =>
  Math.min(Math.max(value, least), most)

export const centerOf = ({ x, y, width, height }: Rect): Point => ({ x: x + width / 2, y: y + height / 2 })

export const distance = (a: Point, b: Point): number => Math.hypot(a.x - b.x, a.y - b.y)

export const overlaps = (a: Rect, b: Rect): boolean =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height

export const containsPoint = (rect: Rect, { x, y }: Point): boolean =>
  x >= rect.x && x <= rect.x + rect.width && y >= rect.y && y <= rect.y + rect.height

export const contains = (outer: Rect, inner: Rect): boolean =>
  containsPoint(outer, inner) && containsPoint(outer, { x: inner.x + inner.width, y: inner.y + inner.height })

export const grow = ({ x, y, width, height }: Rect, by: number): Rect => ({
  x: x - by,
  y: y - by,
  width: width + by * 2,
  height: height + by * 2,
})

/** The smallest rectangle that holds all of these. There must be at least one. */
export function boundsOf(rects: Rect[]): Rect {
  const x = Math.min(...rects.map((rect) => rect.x))
  const y = Math.min(...rects.map((rect) => rect.y))
  const right = Math.max(...rects.map((rect) => rect.x + rect.width))
  const bottom = Math.max(...rects.map((rect) => rect.y + rect.height))
  return { x, y, width: right - x, height: bottom - y }
}

export const rectBetween = (a: Point, b: Point): Rect =>
  boundsOf([a, b].map((point) => ({ ...point, width: 0, height: 0 })))

/** A line that shows what a dragged node has lined up with. */
export interface Guide {
  axis: 'x' | 'y'
  at: number
}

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

/** The corner of the canvas that the minimap and the zoom buttons take, with a margin. canvas.css has the figures. */
export function controlsIn({ width, height }: Size): Rect {
  const hasMinimap = width >= 1000 && height >= 600
  const size = { width: 188, height: hasMinimap ? 166 : ABOVE_CONTROLS }
  return { x: width - size.width, y: height - size.height, ...size }
}

/** As `revealing`, and above the controls if there is room. A new row goes above them too, for the rest of that row. */
export function revealingClear(camera: Camera, rect: Rect, viewport: Size): Camera {
  const to = revealing(camera, rect, viewport)
  const [shown, controls] = [toScreen(to, rect), controlsIn(viewport)]
  const lift = Math.ceil(shown.y + shown.height - controls.y)
  const isLow = lift > 0 && (to.y < camera.y || overlaps(shown, controls))
  return isLow && lift <= shown.y ? { ...to, y: to.y - lift } : to
}
