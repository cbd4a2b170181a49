import fc from 'fast-check'
import { expect, test } from 'vitest'
import screens from '../fixtures/dialogs.json'
import { lastReply, readDialog } from './dialog'

const screenOf = (rows: string[]) => ({ rows, cursorX: 0, cursorY: 0 })

test.for(screens)('$program, showing a $shows', ({ program, shows, rows }) => {
  const dialog = readDialog(screenOf(rows))
  if (shows === 'said') {
    expect(dialog).toBeNull()
    return expect(lastReply(screenOf(rows))).toBe(
      'I added the module. It has two constants, and the tests pass on this machine without any further change to them. Shall I go on?',
    )
  }
  const text = dialog!.lines.join('\n')
  expect(text).toContain(shows === 'command' ? 'touch one && npm test -- --watch=false' : 'src/auth.ts')
  expect(text).not.toMatch(/do it|npm error|[│┃─╌]/)
  // The recordings have no colours, by which opencode shows its chosen button.
  if (program === 'opencode') return expect(dialog!.choices).toEqual([])
  expect([dialog!.choices[0], dialog!.choices.at(-1)]).toEqual([
    expect.stringMatching(/^(Yes|Allow)/),
    expect.stringMatching(/^No/),
  ])
  expect(dialog!.keys.slice(0, 2)).toEqual([['Enter'], ['Down', 'Enter']])
})

test('a menu with no numbers is answered from wherever its mark is', () => {
  const list = readDialog(screenOf([' Trust it?', '', '   No, exit', ' ❯ Yes', '', ' Enter to confirm']))
  expect(list).toEqual({
    lines: ['Trust it?'],
    choices: ['No, exit', 'Yes'],
    keys: [['Up', 'Enter'], ['Enter']],
  })
  const button = (colour: number, label: string) => `\x1b[48;5;${colour}m ${label} `
  const buttons = readDialog(
    screenOf([button(0, 'Allow once') + button(3, 'Allow always') + button(0, 'Reject')]),
  )
  expect(buttons?.keys).toEqual([['Left', 'Enter'], ['Enter'], ['Right', 'Enter']])
})

test('a reply to an earlier message is not given as the last', () => {
  expect(lastReply(screenOf(['● It is done.', '', '❯ Run the tests', '  Interrupted', '❯']))).toBe('')
})

test('any screen gives a key for each choice, or no dialog', () => {
  const row = fc.oneof(fc.constantFrom(...screens.flatMap(({ rows }) => rows)), fc.string())
  fc.assert(
    fc.property(fc.array(row, { maxLength: 30 }), (rows) => {
      const dialog = readDialog(screenOf(rows))
      expect(dialog?.keys.length).toBe(dialog?.choices.length)
      expect(lastReply(screenOf(rows))).not.toContain('\n')
    }),
  )
})
