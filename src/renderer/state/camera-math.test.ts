import { expect, test } from 'vitest'
import { revealing, toScreen } from './camera-math'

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
