import fc from 'fast-check'
import { expect, test } from 'vitest'
import { colorRuns, isBadge } from './color-runs'

test('colours carry across rows, and wide characters take two columns', () => {
  expect(colorRuns(['\x1b[1;31m日本\x1b[38;5;196;48;2;1;2;3mb', 'c\x1b[0;7;94md'])).toMatchObject([
    { row: 0, column: 0, columns: 2, text: '日', foreground: 1, background: null },
    { row: 0, column: 2, columns: 2, text: '本', foreground: 1, background: null },
    { row: 0, column: 4, text: 'b', foreground: 'rgb(255 0 0)', background: 'rgb(1 2 3)' },
    { row: 1, column: 0, text: 'c', foreground: 'rgb(255 0 0)' },
    { row: 1, column: 1, text: 'd', foreground: 12, background: null, isInverse: true },
  ])
})

test('emoji, tabs and drawn lines are where a live terminal has them', () => {
  const runs = colorRuns(['🥲é👩🏽‍💻❤️🇯🇵a\tb\x0elqk\x0fq'])
  expect(runs.map(({ column, text }) => `${column}${text}`).join(' ')).toBe(
    '0🥲 2é 3👩🏽‍💻 5❤️ 7🇯🇵 9a 16b 17┌─┐ 20q',
  )
})

test('only black or plain text on a colour is a badge', () => {
  const rows = ['30;42', '41', '33;41', '40', '47', '7;41'].map((codes) => `\x1b[0;${codes}mx`)
  expect(colorRuns(rows).map(isBadge)).toEqual([true, true, false, false, false, false])
})

test('no colour sequence, however odd, changes the text', () => {
  const sequence = fc.array(fc.nat(300)).map((codes) => `\x1b[${codes.join(';')}m`)
  fc.assert(
    fc.property(fc.array(fc.tuple(sequence, fc.string())), (parts) => {
      const texts = colorRuns([parts.flat().join('')]).map(({ text }) => text)
      expect(texts.join('')).toBe(parts.map(([, text]) => text).join(''))
    }),
  )
})

test('each symbol is a run of its own, one column wide', () => {
  const runs = colorRuns(['a\ue0b0\u{f0035} bc']).map(({ text, column }) => [text, column])
  expect(runs).toEqual([
    ['a', 0],
    ['\ue0b0', 1],
    ['\u{f0035}', 2],
    [' bc', 3],
  ])
})
