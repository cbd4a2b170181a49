import { boundsOf, centerOf, grow, type Guide, type Point, type Rect } from '../../shared/geometry'
import { GAP } from '../../shared/placing'

/** A group's frame. It stays within the gap, so that the neighbours of its members do not hide it. */
export const frameAround = (members: Rect[]): Rect => grow(boundsOf(members), GAP * 0.75)

/** The nearest rectangle in that direction. Distance to the side counts for more than distance ahead. */
export function neighbour<T extends Rect>(from: Rect, others: T[], direction: Point): T | undefined {
  const start = centerOf(from)
  const scored = others.map((rect) => {
    const { x, y } = centerOf(rect)
    const along = (x - start.x) * direction.x + (y - start.y) * direction.y
    const across = Math.abs((x - start.x) * direction.y + (y - start.y) * direction.x)
    return { rect, isAhead: along > across / 4, cost: along + across * 3 }
  })
  return scored.filter(({ isAhead }) => isAhead).sort((a, b) => a.cost - b.cost)[0]?.rect
}

/** Which lines of a rectangle may snap: 0 is its start, 0.5 its middle and 1 its end. */
export type Anchors = Record<'x' | 'y', number[]>
export const ALL_ANCHORS: Anchors = { x: [0, 0.5, 1], y: [0, 0.5, 1] }

function snapAxis(
  axis: 'x' | 'y',
  rect: Rect,
  anchors: number[],
  others: Rect[],
  reach: number,
): { shift: number; guide: Guide } | null {
  const line = (of: Rect, anchor: number): number => of[axis] + of[axis === 'x' ? 'width' : 'height'] * anchor
  let best: { shift: number; guide: Guide } | null = null
  for (const anchor of anchors) {
    for (const other of others) {
      // An edge snaps in line with the same edge of another rectangle, or one gap away from its opposite edge.
      const beside = anchor === 0.5 ? [] : [line(other, 1 - anchor) + (anchor === 0 ? GAP : -GAP)]
      for (const at of [line(other, anchor), ...beside]) {
        const shift = at - line(rect, anchor)
        if (Math.abs(shift) < Math.abs(best?.shift ?? reach)) best = { shift, guide: { axis, at } }
      }
    }
  }
  return best
}

/** How far to nudge the rectangle so that it lines up with others, and the guides that show it. */
export function snap(
  rect: Rect,
  anchors: Anchors,
  others: Rect[],
  reach: number,
): Point & { guides: Guide[] } {
  const x = snapAxis('x', rect, anchors.x, others, reach)
  const y = snapAxis('y', rect, anchors.y, others, reach)
  return { x: x?.shift ?? 0, y: y?.shift ?? 0, guides: [x, y].flatMap((snapped) => snapped?.guide ?? []) }
}
