import { expect, test } from 'vitest'
import type { SessionRecord } from '../../core/model/session'
import { hostsInUse } from './follow-hosts'

test('a host is pursued for its open sessions, and for a day for those closed while it was away', () => {
  const ended = { at: 0, exitCode: null }
  const records = [
    { host: 'running', ended: null, placed: false },
    { host: 'shown', ended, placed: true },
    { host: 'finished', ended, placed: false },
    { host: 'closed', ended, placed: false, awaitsEnd: true },
  ] as SessionRecord[]
  const afterHours = (hours: number) => hostsInUse(records, hours * 3_600_000)
  expect(afterHours(23)).toEqual(['running', 'shown', 'closed'])
  expect(afterHours(25)).toEqual(['running', 'shown'])
})
