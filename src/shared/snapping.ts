import type { Guide, Point, Rect } from './geometry'
import { GAP } from './placing'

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
