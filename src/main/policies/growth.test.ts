import { expect, test } from 'vitest'
import { fastGrowth } from './growth'

const everyMinute = (...mebibytes: number[]) =>
  mebibytes.map((size, at) => ({ at: at * 60_000, bytes: size * 2 ** 20 }))

test('steady growth is reported in bytes a minute', () => {
  expect(fastGrowth(everyMinute(100, 200, 300, 400))).toBe(100 * 2 ** 20)
})

test.each([[[]], [[500]], [[5, 800, 800, 800]], [[5, 5, 5, 800]], [[100, 110, 120, 130]], [[900, 600, 300]]])(
  '%j is not fast growth',
  (sizes) => {
    expect(fastGrowth(everyMinute(...sizes))).toBeNull()
  },
)
