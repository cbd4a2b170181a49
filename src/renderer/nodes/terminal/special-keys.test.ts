import { expect, test } from 'vitest'
import { type KeyPress, specialKeyText, distinctKeyText } from './special-keys'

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

test.each([
  ['Ctrl+Enter', '\x1b[13;5u', '\x1b[27;5;13~'],
  ['Shift+Enter', '\x1b[13;2u', '\x1b[27;2;13~'],
  ['Ctrl+Alt+Backspace', '\x1b[127;7u', '\x1b[27;7;127~'],
  ['Ctrl+i', '\x1b[105;5u', '\x1b[27;5;105~'],
  ['Ctrl+Shift+X', '\x1b[120;6u', '\x1b[27;6;88~'],
  ['Shift+Tab', '\x1b[9;2u', undefined],
  ['Escape', '\x1b[27u', undefined],
  ['Enter', undefined, undefined],
  ['Ctrl+c', undefined, undefined],
  ['Ctrl+Control', undefined, undefined],
  ['Shift+A', undefined, undefined],
])('%s is told apart only for a program that asks', (name, kitty, modifyOtherKeys) => {
  const held = (modifier: string) => name.includes(`${modifier}+`)
  const key = name.split('+').at(-1)!
  const press = { key, ctrlKey: held('Ctrl'), altKey: held('Alt'), shiftKey: held('Shift'), metaKey: false }
  expect(distinctKeyText(press, { kitty: true, modifyOtherKeys: true })).toBe(kitty)
  expect(distinctKeyText(press, { kitty: false, modifyOtherKeys: true })).toBe(modifyOtherKeys)
  expect(distinctKeyText(press, { kitty: false, modifyOtherKeys: false })).toBeUndefined()
})
