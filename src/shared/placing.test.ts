import fc from 'fast-check'
import { expect, test } from 'vitest'
import { boundsOf, overlaps, type Rect, revealing, toScreen, visibleWorld } from './geometry'
import { ALL_ANCHORS, freePlace, neighbour, snap, tidied } from './placing'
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
