import fc from 'fast-check'
import { expect, test } from 'vitest'
import { findNotifications, LONGEST_NOTIFICATION, type Scan } from './notifications'

const SEQUENCES: [string, string[]][] = [
  ['\x1b]9;Build déjà done; 3 errors\x07', ['Build déjà done; 3 errors']],
  ['\x1b]9;42 tests pass\x1b\\', ['42 tests pass']],
  ['\x1b]9;4;1;50\x07', []],
  ['\x1b]9;4\x07', []],
  ['\x1b]9;9;/srv\x07', []],
  ['\x1b]777;notify;Tests;a;b\x07', ['Tests: a;b']],
  ['\x1b]777;precmd\x07', []],
  ['\x1b]7770;exit;0\x07', []],
  ['\x1b]99;;Hello\x1b\\', ['Hello']],
  ['\x1b]99;i=1:d=0;Deploy\x1b\\\x1b]99;i=1:p=body:e=1;aXMgbGl2ZQ==\x1b\\', ['Deploy: is live']],
  ['\x1b]99;i=2:p=?;\x1b\\', []],
  ['\x1b]9;two\r\nlines <b>\x07', ['two lines <b>']],
  ['\x1b]9;cancelled\x18', []],
  ['\x1b]9;cut off\x1b[0m', []],
  ['\x1b]0;title\x07 ]9;plain\x07', []],
]

test('each notification is found once, wherever the output is cut', () => {
  const parts = fc.array(fc.constantFrom(...SEQUENCES), { minLength: 1 })
  fc.assert(
    fc.property(parts, fc.integer({ min: 1, max: 80 }), (chosen, step) => {
      const bytes = Buffer.from(chosen.map(([sequence]) => sequence).join(''))
      const scan: Scan = { byte: 0 }
      const found: string[] = []
      for (let end = step; end < bytes.length + step; end += step)
        found.push(...findNotifications(scan, bytes.subarray(scan.byte, end)))
      expect(found).toEqual(chosen.flatMap(([, texts]) => texts))
    }),
  )
})

test('a long text is cut, and a sequence that never ends is passed over', () => {
  const [text] = findNotifications({ byte: 0 }, Buffer.from(`\x1b]9;${'x'.repeat(5000)}\x07`))
  expect(text).toHaveLength(LONGEST_NOTIFICATION)
  const [scan, endless] = [{ byte: 0 }, Buffer.from(`\x1b]9;${'x'.repeat(50_000)}`)]
  expect(findNotifications(scan, endless)).toEqual([])
  expect(scan.byte).toBe(endless.length)
})
