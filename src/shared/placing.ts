import {
  boundsOf,
  centerOf,
  clamp,
  contains,
  containsPoint,
  controlsIn,
  distance,
  grow,
  overlaps,
  type Point,
  type Rect,
  type Size,
  toScreen,
} from './geometry'
import { isContainer, type LayoutNode, MAX_COORDINATE } from './node-formats'

// Where nodes go when they are added or tidied. The service places terminals by the same rules.

export const GAP = 24

/** What a group's label takes up on screen, above the frame. It has this size at every zoom. */
export const GROUP_LABEL_PX = { width: 150, height: 26 }
/** This much room above a frame holds its label down to a quarter zoom. */
export const LABEL_ROOM = 4 * GROUP_LABEL_PX.height

const withLabel = ({ x, y, width, height }: Rect): Rect => ({
  x,
  y: y - LABEL_ROOM,
  width,
  height: height + LABEL_ROOM,
})

/** A place that makes the whole layout one window larger is ranked as if it were this many windows further away. */
const SPRAWL_WINDOWS = 8

/**
 * The free place nearest to the wanted one; in view, if there is one. Unless it is wanted in a group, it is
 * wholly inside or outside each.
 */
export function freePlace(wanted: Rect, taken: Rect[], view: Rect, groups: Rect[] = []): Point {
  const { width, height } = wanted
  const beside = [...taken, ...groups].flatMap((rect) => [
    { x: rect.x + rect.width + GAP, y: rect.y },
    { x: rect.x, y: rect.y + rect.height + GAP },
    { x: rect.x - width - GAP, y: rect.y },
    { x: rect.x, y: (groups.includes(rect) ? withLabel(rect) : rect).y - height - GAP },
  ])
  const bounds = boundsOf([wanted, ...taken])
  const windows = (rect: Rect): number => Math.max(rect.width / view.width, rect.height / view.height)
  const sprawl = (place: Rect): number =>
    contains(view, place) ? 0 : (windows(boundsOf([bounds, place])) - windows(bounds)) * SPRAWL_WINDOWS
  // Going left or up is against reading order, so it counts as further.
  const cost = (place: Rect): number =>
    distance(place, wanted) *
      (place.x < wanted.x || place.y < wanted.y ? 2 : 1) *
      (contains(view, place) ? 1 : 3) +
    sprawl(place) * view.width
  const places = [wanted, ...beside].map(({ x, y }) => ({
    x: Math.round(x),
    y: Math.round(y),
    width,
    height,
  }))
  const ranked = places
    .map((place, at) => ({ place, cost: at === 0 ? -1 : cost(place) }))
    .sort((a, b) => a.cost - b.cost)
  const straddles = (place: Rect, group: Rect): boolean =>
    overlaps(place, withLabel(group)) &&
    !contains(group, place) &&
    !(place === places[0] && containsPoint(group, place))
  const isFree = (place: Rect): boolean => {
    const padded = grow(place, GAP / 2)
    return !taken.some((rect) => overlaps(padded, rect)) && !groups.some((group) => straddles(place, group))
  }
  // The place to the right of the rightmost is always free.
  const { x, y } = ranked.find(({ place }) => isFree(place))!.place
  return { x, y }
}

/** Lays the rectangles out in reading order, in even rows that together have about the shape of the window. */
export function tidied<T extends Rect>(rects: T[], window: Size): T[] {
  const origin = boundsOf(rects)
  const area = rects.reduce((sum, { width, height }) => sum + (width + GAP) * (height + GAP), 0)
  const length = rects.reduce((sum, { width }) => sum + width + GAP, 0)
  const rows = Math.max(1, Math.round(length / Math.sqrt((area * window.width) / window.height)))
  const rowEnd = origin.x + length / rows - 1
  const shortest = Math.min(...rects.map(({ height }) => height))
  const band = (rect: Rect): number => Math.round((rect.y - origin.y) / shortest)

  let { x, y } = origin
  let nextRow = y
  return rects
    .toSorted((a, b) => band(a) - band(b) || a.x - b.x)
    .map((rect) => {
      if (x >= rowEnd) [x, y] = [origin.x, nextRow]
      const placed = { ...rect, x, y }
      x += rect.width + GAP
      nextRow = Math.max(nextRow, y + rect.height + GAP)
      return placed
    })
}

/** What a client has before it: the open workspace's nodes, the part of the world in view, and the selection. */
export interface Scene {
  nodes: LayoutNode[]
  view: Rect
  /** The camera's, 1 unless given. The controls cover more of the world when it is lower. */
  zoom?: number
  selected: string[]
  /** The new node must not lie on a group. */
  avoidsGroups?: boolean
}

/** Rows go on below the view until they are this many windows high. Then the layout grows sideways too. */
const MOST_WINDOWS_HIGH = 6
/** The room between the edge of the view and the first node. */
const VIEW_MARGIN = GAP * 1.5

/** The first place in `area`, row by row, that is clear of `taken` and wholly inside or outside each group. */
function firstFreeIn(area: Rect, { width, height }: Size, taken: Rect[], groups: Rect[]): Point | undefined {
  const near = [...taken, ...groups]
    .filter((rect) => overlaps(rect, grow(area, LABEL_ROOM + GAP)))
    .sort((a, b) => a.x - b.x)
  const tops = new Set([area.y, ...near.flatMap((rect) => [rect.y, rect.y + rect.height + GAP])])
  for (const y of [...tops].sort((a, b) => a - b)) {
    const place = { x: area.x, y, width, height }
    const isInTheWay = (rect: Rect): boolean =>
      groups.includes(rect)
        ? overlaps(grow(place, GAP / 2), withLabel(rect)) && !contains(rect, place)
        : overlaps(grow(place, GAP / 2), rect)
    for (const rect of near) if (isInTheWay(rect)) place.x = rect.x + rect.width + GAP
    if (contains(area, place) && !near.some(isInTheWay)) return place
  }
  return undefined
}

/** The first free place in view, from left to right and top to bottom, or else in the rows below the view. */
function nextInReadingOrder(
  size: Size,
  taken: Rect[],
  groups: Rect[],
  { view, zoom = 1 }: Scene,
): Point | undefined {
  const [right, bottom] = [view.x + view.width, view.y + view.height]
  const corner = { x: Math.round(view.x + VIEW_MARGIN), y: Math.round(view.y + VIEW_MARGIN) }
  // Rows and columns line up with the first node in view, wherever the camera has stopped.
  const [first] = taken.filter((rect) => overlaps(rect, view)).sort((a, b) => a.y - b.y || a.x - b.x)
  const lineUp = (at: number, from: number, step: number): number =>
    at - Math.floor((at - from) / step) * step
  const left = first && lineUp(first.x, view.x, size.width + GAP)
  const start = {
    x: left !== undefined && left + size.width <= right ? left : corner.x,
    y: first ? lineUp(first.y, view.y, size.height + GAP) : corner.y,
  }

  const onScreen = controlsIn({ width: view.width * zoom, height: view.height * zoom })
  const controls = toScreen({ x: view.x, y: view.y, zoom: 1 / zoom }, onScreen)
  // In a window too narrow for a node beside the controls, keeping clear of them would leave a hole in the column.
  const clearOf = start.x + size.width <= controls.x ? [...taken, grow(controls, -GAP / 2)] : taken
  const inView = ({ x, y }: Point): Point | undefined =>
    firstFreeIn({ x, y, width: right - x, height: bottom - y }, size, clearOf, groups)
  // The camera goes to a place in these rows, so the controls are not in its way.
  const rows = {
    ...start,
    width: Math.max(right - start.x, size.width),
    height: boundsOf([view, ...taken]).y + view.height * MOST_WINDOWS_HIGH - start.y,
  }
  return inView(start) ?? inView(corner) ?? firstFreeIn(rows, size, taken, groups)
}

/**
 * A free place for a new node, as near to `at` as it can be. By default it is the next in reading order, unless
 * there is room beside the selection in its group.
 */
export function placeFor(size: Size, scene: Scene, at?: Point): Point {
  const { nodes, view, selected } = scene
  const isGround = (node: LayoutNode): boolean => isContainer(node) && !scene.avoidsGroups
  const [taken, groups] = [nodes.filter((node) => !isGround(node)), nodes.filter(isGround)]
  const isSelected = new Set(selected)
  const beside = taken.find((node) => isSelected.has(node.id) && overlaps(node, view))
  const { x, y } = at ?? beside ?? { x: view.x + VIEW_MARGIN, y: view.y + VIEW_MARGIN }
  const wanted = { x, y, width: size.width, height: size.height }
  const nearest = { ...wanted, ...freePlace(wanted, taken, view, groups) }
  const staysInGroup = beside && groups.some((group) => contains(group, beside) && contains(group, nearest))
  const place = at || staysInGroup ? nearest : (nextInReadingOrder(size, taken, groups, scene) ?? nearest)
  return {
    x: clamp(place.x, -MAX_COORDINATE, MAX_COORDINATE),
    y: clamp(place.y, -MAX_COORDINATE, MAX_COORDINATE),
  }
}

/** The two halves of a box, with the usual gap between them. Together they cover just what it did. */
export function halvesOf({ x, y, width, height }: Rect, direction: 'right' | 'down'): [Rect, Rect] {
  const box = { x, y, width, height }
  const [start, length] = direction === 'right' ? (['x', 'width'] as const) : (['y', 'height'] as const)
  const first = Math.ceil((box[length] - GAP) / 2)
  return [
    { ...box, [length]: first },
    { ...box, [start]: box[start] + first + GAP, [length]: box[length] - first - GAP },
  ]
}

/** A group's frame. It stays within the gap, so that the neighbours of its members do not hide it. */
export const frameAround = (members: Rect[]): Rect => grow(boundsOf(members), GAP * 0.75)

/**
 * A free place in a group, or else beside or below its members, with the frame that the group then needs. `null` if
 * the frame would have to grow over other nodes.
 */
export function placeInGroup(
  { width, height }: Size,
  group: LayoutNode,
  nodes: LayoutNode[],
): { place: Point; frame: Rect } | null {
  const others = nodes.filter((node) => node.id !== group.id && !(isContainer(node) && contains(node, group)))
  const members = others.filter((node) => containsPoint(group, centerOf(node)))
  const inner = grow(group, -GAP * 0.75)
  const used = members.length > 0 ? boundsOf(members) : null
  const places = [
    firstFreeIn(inner, { width, height }, others, []),
    used ? { x: used.x + used.width + GAP, y: used.y } : inner,
    used && { x: used.x, y: used.y + used.height + GAP },
  ]
  for (const { x, y } of places.flatMap((place) => place ?? [])) {
    const frame = boundsOf([group, frameAround([{ x, y, width, height }])])
    const isInTheWay = (node: LayoutNode): boolean =>
      overlaps(node, { x, y, width, height }) || (overlaps(node, frame) && !overlaps(node, group))
    if (!others.some(isInTheWay)) return { place: { x, y }, frame }
  }
  return null
}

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
