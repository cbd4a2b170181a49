import { expect, test } from 'vitest'
import { mapInSlices, nextTurn } from './slices'

test('long jobs never share a turn of the event loop', async () => {
  let turn = 0
  let ticker = setImmediate(function tick() {
    turn++
    ticker = setImmediate(tick)
  })
  const turns = await Promise.all([1, 2, 3].map(() => nextTurn().then(() => turn)))
  clearImmediate(ticker)
  expect(new Set(turns).size).toBe(3)
})

test('slices keep the order and the indices', async () => {
  const items = Array.from({ length: 5000 }, (_, at) => `item ${at}`)
  const label = (item: string, at: number) => `${at}: ${item}`
  expect(await mapInSlices(items, label)).toEqual(items.map(label))
})
