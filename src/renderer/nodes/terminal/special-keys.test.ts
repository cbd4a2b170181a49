import { expect, test } from 'vitest'
import { type KeyPress, specialKeyText } from './special-keys'

function press(keys: string): KeyPress {
  const held = keys.split('+')
  const key = held.pop()!
  return {
    key,
    ctrlKey: held.includes('Ctrl'),
    altKey: held.includes('Option'),
    shiftKey: held.includes('Shift'),
    metaKey: held.includes('Cmd'),
  }
}

test.each([
  ['Option+ArrowLeft', '\x1bb'],
  ['Option+ArrowRight', '\x1bf'],
  ['Option+Backspace', '\x1b\x7f'],
  ['Option+Delete', '\x1bd'],
  ['Cmd+ArrowLeft', '\x01'],
  ['Cmd+ArrowRight', '\x05'],
  ['Cmd+Backspace', '\x15'],
  ['Cmd+Delete', '\x0b'],
  ['Cmd+.', '\x03'],
])('%s edits the line on macOS, and is left to xterm elsewhere', (keys, text) => {
  expect(specialKeyText(press(keys), true)).toBe(text)
  expect(specialKeyText(press(keys), false)).toBeUndefined()
})

test.each([true, false])('Shift+Enter is a new line that does not submit (macOS: %s)', (isMac) => {
  expect(specialKeyText(press('Shift+Enter'), isMac)).toBe('\x1b\r')
})

test.each([
  'ArrowLeft',
  'Enter',
  'Option+∫',
  'Option+Shift+ArrowLeft',
  'Ctrl+Option+ArrowLeft',
  'Cmd+Option+ArrowLeft',
  'Ctrl+Shift+Enter',
])('%s is left to xterm on macOS', (keys) => expect(specialKeyText(press(keys), true)).toBeUndefined())
