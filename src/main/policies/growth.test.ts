import { expect, test } from 'vitest'
import fc from 'fast-check'
import { HISTORY_MS, type SizeSample } from '../../shared/memory'
import { addSample, fastGrowth } from './growth'

const everyMinute = (...mebibytes: number[]) =>
  mebibytes.map((size, at) => ({ at: at * 60_000, bytes: size * 2 ** 20 }))

test('steady growth is reported in bytes a minute', () => {
  expect(fastGrowth(everyMinute(100, 200, 300, 400), 180_000)).toBe(100 * 2 ** 20)
})

test.each([[[]], [[500]], [[5, 800, 800, 800]], [[5, 5, 5, 800]], [[100, 110, 120, 130]], [[900, 600, 300]]])(
  '%j is not fast growth',
  (sizes) => {
    expect(fastGrowth(everyMinute(...sizes), 180_000)).toBeNull()
  },
)

test('a history stays short and in order, however often it is added to and however the clock is set', () => {
  const step = fc.record({ ms: fc.constantFrom(100, 100, 100, 1000, 30_000, -5000), bytes: fc.nat(3) })
  fc.assert(
    fc.property(fc.array(step, { maxLength: 800, size: 'max' }), (steps) => {
      let [history, at] = [[] as SizeSample[], 0]
      for (const { ms, bytes } of steps) history = addSample(history, { at: (at += ms), bytes })
      expect(history.at(-1)?.bytes).toBe(steps.at(-1)?.bytes)
      expect(history).toEqual(history.toSorted((a, b) => a.at - b.at))
      expect(history.filter((sample) => sample.at <= at - HISTORY_MS).length).toBeLessThanOrEqual(1)
      expect(history.length).toBeLessThan(410)
    }),
    { numRuns: 30 },
  )
})
