import { expect, test } from 'vitest'
import { packedAt, unpack } from './packed-history'

/** As version 1 of the format stands in the option of a pane that is still running. */
const VERSION_1 =
  '1234:eJyLjjbRiY5Wiik1MDBMijY2zC0vSixQ0jHQKSkqTY3ViVYqSE1RUNIx1ElLzClOjY2N1Ym2AGnISSxJLQKpg4nHAgBPghcz'
const later = { cols: 8, rows: [{ text: 'later', plain: 'later', blanks: 0, wraps: false }] }

test('rows that were packed in version 1 are read whole', () => {
  expect(packedAt(VERSION_1.slice(0, 20))).toBe(1234)
  expect(unpack(VERSION_1, 10)).toEqual([
    {
      cols: 4,
      rows: [
        { text: '\x1b[31mwrap', plain: 'wrap', blanks: 0, wraps: true },
        { text: 'ped ', plain: 'ped ', blanks: 1, wraps: false },
      ],
    },
    later,
  ])
})

test('a row keeps its colour when the row that set it is left out', () => {
  expect(unpack(VERSION_1, 2)[0]!.rows.map(({ text }) => text)).toEqual(['\x1b[31mped '])
  expect(unpack(VERSION_1, 1)).toEqual([later])
})
