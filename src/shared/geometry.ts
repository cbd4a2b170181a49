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
