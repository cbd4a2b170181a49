import fc from 'fast-check'
import { expect, test } from 'vitest'
import {
  boundsOf,
  contains,
  controlsIn,
  overlaps,
  type Rect,
  revealing,
  revealingClear,
  toScreen,
  visibleWorld,
} from './geometry'
import { type LayoutNode, nodeForSession } from './node-formats'
import { freePlace, GAP, halvesOf, neighbour, placeFor, tidied } from './placing'
import { ALL_ANCHORS, snap } from './snapping'
import { anyRect } from './testing/any-node'

const box = (x: number, y: number) => ({ x, y, width: 100, height: 100 })

test('a free place is never on top of another node', () => {
  fc.assert(
    fc.property(anyRect, fc.array(anyRect, { maxLength: 40 }), anyRect, (wanted, taken, view) => {
      const place = { ...wanted, ...freePlace(wanted, taken, view) }
      expect(taken.filter((rect) => overlaps(rect, place))).toEqual([])
    }),
  )
})

test('terminals opened one after another fill a block, and keep off the frame of a group', () => {
  const window = { width: 1400, height: 820 }
  const group = { x: -24, y: -24, width: 1000, height: 700 }
  const placed: Rect[] = [{ x: 0, y: 0, width: 650, height: 450 }]
  for (let camera = { x: 36, y: 36, zoom: 1 }; placed.length < 30;) {
    const last = placed.at(-1)!
    placed.push({ ...last, ...freePlace(last, placed, visibleWorld(camera, window), [group]) })
    camera = revealing(camera, placed.at(-1)!, window)
  }
  const { width, height } = boundsOf(placed)
  expect(Math.max(width / window.width, height / window.height)).toBeLessThan(4)
  expect(placed.filter((rect) => overlaps(rect, group))).toEqual([placed[0]])
})

/** Opens terminals as the window does, and gives each with where it was on screen once revealed. */
function openMany(count: number, window: { width: number; height: number }, zoom: number) {
  const size = { width: 650, height: 450 }
  const nodes: LayoutNode[] = []
  const shown: Rect[] = []
  for (let camera = { x: 0, y: 0, zoom }; nodes.length < count;) {
    const scene = {
      nodes,
      view: visibleWorld(camera, window),
      zoom,
      selected: nodes.slice(-1).map(({ id }) => id),
    }
    nodes.push(nodeForSession(`t${nodes.length}`, { ...size, ...placeFor(size, scene) }, false))
    camera = revealingClear(camera, nodes.at(-1)!, window)
    shown.push(toScreen(camera, nodes.at(-1)!))
  }
  return { nodes, shown }
}

test('new terminals fill in reading order and in line, each in view and clear of the controls', () => {
  const anyWindow = fc.record({
    width: fc.integer({ min: 900, max: 3000 }),
    height: fc.integer({ min: 700, max: 1600 }),
  })
  fc.assert(
    fc.property(anyWindow, fc.constantFrom(0.5, 0.75, 1), (window, zoom) => {
      const { nodes, shown } = openMany(8, window, zoom)
      expect(nodes.toSorted((a, b) => a.y - b.y || a.x - b.x)).toEqual(nodes)
      expect(nodes.filter(({ x, y }) => (x - 36) % (650 + GAP) || (y - 36) % (450 + GAP))).toEqual([])
      expect(shown.filter((rect) => !contains({ x: 0, y: 0, ...window }, rect))).toEqual([])
      expect(shown.filter((rect) => overlaps(rect, controlsIn(window)))).toEqual([])
    }),
  )
})

test('a hundred new terminals make no endless column', () => {
  const { nodes } = openMany(100, { width: 1400, height: 820 }, 1)
  expect(nodes.slice(0, 6).map(({ x }) => x)).toEqual([36, 710, 36, 710, 36, 710])
  expect(boundsOf(nodes).height).toBeLessThan(12 * 820)
})

test('the next place is never on top of a node, and is in the group of the selection while that has room', () => {
  fc.assert(
    fc.property(anyRect, fc.array(anyRect, { maxLength: 40 }), anyRect, (size, taken, view) => {
      const nodes = taken.map((rect, at) => nodeForSession(`t${at}`, rect, false))
      const place = { ...size, ...placeFor(size, { nodes, view, selected: [] }) }
      expect(taken.filter((rect) => overlaps(rect, place))).toEqual([])
    }),
  )
  const member = nodeForSession('member', box(520, 320), false)
  const group = {
    ...member,
    kind: 'group',
    id: 'g',
    name: 'G',
    x: 500,
    y: 300,
    width: 400,
    height: 140,
  } as const
  const view = { x: 0, y: 0, width: 1400, height: 820 }
  expect(placeFor(member, { nodes: [member, group], view, selected: ['member'] })).toEqual({ x: 644, y: 320 })
})

test("a new node keeps off a group's label, also when zoomed out", () => {
  const first = nodeForSession('first', box(0, 0), false)
  const group = { ...first, kind: 'group', id: 'g', name: 'G', y: 200, width: 1400, height: 600 } as const
  const label = { ...group, y: group.y - 4 * 26, height: 4 * 26 }
  const scene = { nodes: [first, group], view: { x: 0, y: 0, width: 1400, height: 820 }, selected: [] }
  const size = { width: 300, height: 180 }
  for (const at of [undefined, first])
    expect(overlaps({ ...size, ...placeFor(size, scene, at) }, label)).toBe(false)
})

test('the halves of a split box share it evenly, one gap apart', () => {
  const whole = { x: 10, y: 20, width: 651, height: 450 }
  expect(halvesOf(whole, 'right')).toEqual([
    { ...whole, width: 314 },
    { ...whole, x: 348, width: 313 },
  ])
  expect(halvesOf(whole, 'down')).toEqual([
    { ...whole, height: 213 },
    { ...whole, y: 257, height: 213 },
  ])
})

test('tidying keeps every node and its size, and none overlap', () => {
  fc.assert(
    fc.property(fc.array(anyRect, { minLength: 1, maxLength: 30 }), (rects) => {
      const named = rects.map((rect, id) => ({ ...rect, id }))
      const grid = tidied(named, { width: 1400, height: 800 }).sort((a, b) => a.id - b.id)
      expect(grid).toMatchObject(named.map(({ id, width, height }) => ({ id, width, height })))
      expect(grid.filter((a) => grid.some((b) => a !== b && overlaps(a, b)))).toEqual([])
    }),
  )
})

test.each([
  [2, [2]],
  [4, [2, 2]],
  [6, [3, 3]],
  [30, [6, 6, 6, 6, 6]],
])('tidying %i terminals makes even rows', (count, rows) => {
  const terminals = Array.from({ length: count }, (_, at) => ({ x: at + 0.1, y: 0, width: 650, height: 450 }))
  const grid = tidied(terminals, { width: 1400, height: 820 })
  const tops = [...new Set(grid.map(({ y }) => y))]
  expect(tops.map((top) => grid.filter(({ y }) => y === top).length)).toEqual(rows)
})

test('the neighbour in a direction is the one in line, before a nearer diagonal one', () => {
  const [inLine, diagonal] = [box(300, 0), box(130, 130)]
  expect(neighbour(box(0, 0), [diagonal, inLine], { x: 1, y: 0 })).toBe(inLine)
  expect(neighbour(box(0, 0), [diagonal, inLine], { x: -1, y: 0 })).toBeUndefined()
})

test('snapping lines edges up and keeps the usual gap, within its reach only', () => {
  const guides = [
    { axis: 'x', at: 124 },
    { axis: 'y', at: 0 },
  ]
  expect(snap(box(127, 4), ALL_ANCHORS, [box(0, 0)], 6)).toEqual({ x: -3, y: -4, guides })
  expect(snap(box(140, 10), ALL_ANCHORS, [box(0, 0)], 6)).toEqual({ x: 0, y: 0, guides: [] })
})

const viewport = { width: 900, height: 560 }
const camera = { x: 0, y: 0, zoom: 1 }

test('a terminal revealed from below ends above the zoom controls', () => {
  const terminal = { x: 100, y: 700, width: 650, height: 450 }
  const { x, y, height } = toScreen(revealing(camera, terminal, viewport), terminal)
  expect({ x, roomBelow: viewport.height - y - height }).toEqual({ x: 100, roomBelow: 52 })
})

test('one that is in view does not move the camera', () => {
  expect(revealing(camera, { x: 0, y: 110, width: 650, height: 450 }, viewport)).toEqual(camera)
})
