import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { Host } from '../hosts/host'
import { Caches } from '../storage/caches'
import { damaged, longRuns, splitAt } from '../testing/damage'
import { readBlocks } from './blocks'
import { BEGINNING, countNewlines, type Log } from './log'
import { createMatcher } from './matcher'
import { plainLine, plainLines, wholePart } from './plain-text'
import { anyOutput } from './testing/any-output'

const SESSION =
  '\x1b[?2004h\x1b]133;A\x07\x1b[34m~/api\x1b[0m $ \x1b]133;B\x07npm tex\b\x1b[Kst\r\n\x1b[?2004l\r\x1b]133;C\x07' +
  '\x1b[32m✔ adds\x1b[39m\r\n10%\r100%\r\n\x1b]8;;https://example.com\x1b\\日本\x1b]8;;\x1b\\\r\n'
const anyLog = fc.oneof(anyOutput, damaged(SESSION))

test('plain text has no control character, none that was not printed, and a line for each line', () => {
  fc.assert(
    fc.property(anyLog, (bytes) => {
      const raw = `${bytes.toString()}\n\x1b[1mgood\x1b[0m\r`
      const lines = plainLines(raw)
      expect(lines).toEqual(raw.split('\n').map(plainLine))
      expect(lines.at(-1)).toBe('good')
      expect(lines.join('')).not.toMatch(/[\x00-\x08\x0a-\x1f\x7f-\x9f]/)
      let at = 0
      expect(Array.from(lines.join('\n')).every((shown) => (at = raw.indexOf(shown, at) + 1) > 0)).toBe(true)
    }),
  )
})

test('what is held back as unfinished never includes a finished line', () => {
  fc.assert(
    fc.property(anyLog, (bytes) => {
      expect(wholePart(bytes).length).toBeGreaterThan(bytes.lastIndexOf('\n'))
    }),
  )
})

function logOf(pieces: Buffer[]): Log {
  let [byte, line] = [0, 0]
  const segments = pieces.map((piece, at) => {
    const segment = { path: String(at), byte, line, size: piece.length }
    byte += piece.length
    line += countNewlines(piece)
    return segment
  })
  const readBytes: Host['readBytes'] = async (path, _start, _length, room) =>
    room!.subarray(0, pieces[Number(path)]!.copy(room!))
  const host = { readBytes } as Host
  return { host, caches: new Caches(), segments, start: BEGINNING, endByte: byte, writtenAt: 0 }
}

test('a log gives the same lines under the same numbers wherever its segments end', async () => {
  await fc.assert(
    fc.asyncProperty(anyLog, fc.array(fc.nat()), async (output, cuts) => {
      const bytes = Buffer.concat([output, Buffer.from('\n')])
      const lines: string[] = []
      for await (const block of readBlocks(logOf(splitAt(bytes, cuts)))) {
        expect(block.start().line).toBe(lines.length)
        lines.push(...plainLines(block.bytes.toString()).slice(0, -1))
      }
      expect([...lines, '']).toEqual(plainLines(bytes.toString()))
    }),
  )
})

test('a huge line of unfinished sequences is still read and searched', async () => {
  const match = createMatcher(
    { text: 'needle', regex: false, matchCase: false },
    new AbortController().signal,
  )
  const units = [
    '\x1b]',
    '\x1b[',
    '\x1b[1;',
    '\x1bP',
    '\x1b[m',
    ';',
    '1',
    ' ',
    '% ',
    ' \r',
    '\r',
    'a\b',
    '\x9b',
    '\x9d',
    '\x1b]8;;x',
  ]
  for (const run of longRuns(...units)) {
    for (const lead of ['n', 'n\x1b[', 'n\x1b]']) {
      const bytes = Buffer.from(`${lead}${run}\0\nneedle\n`)
      expect(await match(bytes)).toMatchObject([{ index: 1 }])
      expect(plainLines(wholePart(bytes).toString())[1]).toBe('needle')
    }
  }
})
