import { readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import xterm from '@xterm/headless'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ROW_BREAK } from '../../shared/output'
import { createMatcher } from './matcher'
import { plainLine, plainLines } from './plain-text'
import { anyOutputOnRows } from './testing/any-output'

const rowsOf = (raw: string) => plainLine(raw).split(ROW_BREAK)
const recording = (name: string) =>
  gunzipSync(readFileSync(`src/main/pty-manager/testing/recordings/${name}.gz`))

test.each([
  ['rows that are placed', '\x1b[Hone\x1b[3;5Htwo\r\x1b[Bthree', ['one', 'two', 'three']],
  ['a row of which only a part is sent again', '\x1b[Hred fox\x1b[2Hb\x1b[Htan', ['red fox', 'b', 'tan fox']],
  ['a row that has moved', '\x1b[Hone\x1b[2Htwo\x1b[3Hx\x1b[S\x1b[1;3Hig', ['one', 'two', 'x', 'twig']],
  ['a spinner and typing', '\x1b[Ha\x1b[2H* 1s go\r+ 2\x1b[3Hh\x1b[3Hhi', ['a', '+ 2s go', 'hi']],
  ['half of a wide character', '\x1b[H日本x\x1b[2Hb\x1b[Ha', ['日本x', 'b', 'a 本x']],
  ['the prompt after it', '\x1b[Ha\x1b[2Hb\x1b[?1049l\x1b]133;A\x07$ \x1b]133;B\x07ls', ['a', 'b', '$ ls']],
  ['a cleared screen', '\x1b[H\x1b[2J\x1b[3Jhello', ['hello']],
])('the rows of %s', (_, raw, rows) => {
  expect(rowsOf(raw)).toEqual(rows)
})

test('every row that an xterm shows after a frame is among the rows', async () => {
  const place = fc.tuple(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 1, max: 5 }))
  const stroke = fc
    .tuple(place, fc.stringMatching(/^[a-z]{1,4}$/), fc.constantFrom('', '\x1b[K', '\x1b[2X'))
    .map(([[y, x], text, erase]) => `\x1b[${y};${x}H${text}${erase}`)
  await fc.assert(
    fc.asyncProperty(fc.array(stroke), async (strokes) => {
      const raw = `\x1b[6Hsix\x1b[7Hseven${strokes.join('')}`
      const terminal = new xterm.Terminal({ cols: 20, rows: 8, allowProposedApi: true })
      await new Promise<void>((resolve) => terminal.write(raw, resolve))
      const shown = Array.from({ length: 8 }, (_, y) =>
        terminal.buffer.active.getLine(y)!.translateToString().trim(),
      )
      expect(rowsOf(raw)).toEqual(expect.arrayContaining(shown.filter(Boolean)))
    }),
  )
})

test.each(['claude', 'codex', 'opencode'])(
  'what %s showed is read and found, also once it is gone',
  async (name) => {
    const bytes = recording(name)
    const rows = plainLines(bytes.toString()).flatMap((line) => line.split(ROW_BREAK))
    const steps = rows.flatMap(
      (row) => /Step \d+: (?:move|test) the [a-z]+ into part\d+\.ts$/.exec(row) ?? [],
    )
    expect(new Set(steps).size).toBe(28)
    expect(steps.length).toBe(rows.filter((row) => row.includes('Step')).length)
    for (const text of ['Step 7: test the cache into part6.ts', 'The aardvark plan', 'A zebra says']) {
      const match = createMatcher({ text, regex: false, matchCase: true }, new AbortController().signal)
      expect(await match(bytes), text).toHaveLength(1)
    }
  },
)

test('rows hold no control character', () => {
  fc.assert(
    fc.property(anyOutputOnRows, (bytes) => {
      expect(plainLines(bytes.toString()).join('')).not.toMatch(/[\x00-\x08\x0a-\x1f\x7f-\x9f]/)
    }),
  )
})
