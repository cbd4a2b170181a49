import { expect, test } from 'vitest'
import type { Page } from '../../shared/output'
import { withoutEcho } from './echo'
import { plainLine, wholePart } from './plain-text'

test.each([
  ['colours', '\x1b[1;31mred\x1b[0m text\r', 'red text'],
  ['a title and a link', '\x1b]0;title\x07\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\', 'link'],
  ['a progress bar', '10%\r50%\r100%\r\r', '100%'],
  ['a bar redrawn by column', 'step 1\x1b[1Gstep 2', 'step 2'],
  ['a spinner that erased itself', 'working\r\x1b[K', ''],
  ['a typed command that wraps', '$ \x1b]133;B\x07echo abc \rdef\r', '$ echo abcdef'],
  ['backspaces', 'cax\b \bt', 'cat'],
  ['words that are placed by column', 'one\x1b[5Gtwo\x1b[1Cthree', 'one two three'],
  ['a word that is mended', 'echo 日本 wrld\b\b\b\x1b[1@o', 'echo 日本 world'],
  ['a suggestion that was not taken', '% e\x1b[90mcho never\x1b[39m\x1b[9Dcho hi   \b\b\b', '% echo hi'],
  ['a line that fish redraws', '> ec\x1b[90mho never\r\x1b[4Cho hi\x1b[K', '> echo hi'],
  ['a line that zsh has named', '% \x1b]133;B\x07junk\x1b[A\x1b]7770;typed;ls -l\x07  ', '% ls -l'],
  [
    'output that follows a typed line with no newline',
    '% \x1b]133;B\x07junk\x1b]7770;typed;pwd\x07\x1b[1B\r\x1b]133;C\x07/tmp\r',
    '% pwd ⏎ /tmp',
  ],
  ["Tundra's own command", '$ \x1b]133;B\x07 tundra_resume\r', '$ '],
  ['keyboard modes and queries', 'a\x1b[<9u\x1b[>4;2m\x1b[?2026$p\x1b[2 q\x1b_Gi=1\x1b\\b', 'ab'],
  ['tabs, but not bells', 'a\tb\x07', 'a\tb'],
  ["bash's start of a command", '\x1b[?2004l\rout\r', 'out'],
  [
    "zsh's prompt after an unfinished line",
    `out\x1b[7m%\x1b[27m\x1b[0m${' '.repeat(99)}\r \r\r\x1b[0m\x1b[J% `,
    'out% ',
  ],
])('plain text of %s', (_, raw, text) => {
  expect(plainLine(raw)).toBe(text)
})

test.each(['é', '日', '😀', '\x1b[38;5;1m', '\x1b]0;título\x07', '\x1b]8;;x\x1b\\', '\x1b(B'])(
  '%j is held back until all of it has arrived',
  (unit) => {
    const bytes = Buffer.from(`a${unit}`)
    for (let length = 1; length < bytes.length; length++) {
      expect(wholePart(bytes.subarray(0, length)).toString()).toBe('a')
    }
    expect(wholePart(bytes)).toEqual(bytes)
  },
)

test.each([
  ['one line', 'hi\r', '', ['hi', 'hi'], ['hi']],
  ['a redrawn prompt', '1+1\r', '> ', ['> 1+1', '2', '> '], ['2', '> ']],
  ['a password, which has none', 'secret\r', 'Password: ', ['got secret'], ['got secret']],
  [
    'several lines',
    'if 1:\n  print(7)\n\n',
    '>>> ',
    ['if 1:', '...   print(7)', '... ', '7', '>>> '],
    ['7', '>>> '],
  ],
  ['a line wider than the terminal', `${'a'.repeat(98)}bc\r`, '$ ', ['bc', 'out'], ['out']],
])('the echo of %s is left out', (_, input, prompt, lines, expected) => {
  expect(withoutEcho({ lines, firstLine: 0 } as Page, input, prompt, 100).lines).toEqual(expected)
})
