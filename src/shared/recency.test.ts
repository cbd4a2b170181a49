import { expect, test } from 'vitest'
import { isRecent } from './recency'

test('nothing that is paced by the clock waits out a jump back', () => {
  const moment = 1_000_000
  const nows = [moment + 999, moment + 1000, moment - 86_400_000]
  expect(nows.map((now) => isRecent(moment, 1000, now))).toEqual([true, false, false])
})
