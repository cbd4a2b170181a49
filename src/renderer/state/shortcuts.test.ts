import { expect, test } from 'vitest'
import { chordOf, display, parseChord, resolveBindings, spell } from './shortcuts'

const commands = [
  { id: 'open', title: 'Open', keys: 'Mod+T' },
  { id: 'shut', title: 'Shut', keys: 'Mod+W' },
]
const resolved = (chosen: Record<string, string | null>) => {
  const { commands: byKeys, problems } = resolveBindings(commands, chosen, false)
  return [Object.fromEntries(byKeys), problems]
}

test('Mod is Cmd on macOS and Ctrl+Shift elsewhere', () => {
  expect([true, false].map((isMac) => display(parseChord('mod + alt + left', isMac)!, isMac))).toEqual([
    '⌥⌘←',
    'Ctrl+Shift+Alt+←',
  ])
})

test('letters follow the layout, and other keys their position', () => {
  const held = { ctrlKey: true, shiftKey: true, altKey: false, metaKey: false }
  const presses = [
    { key: 'W', code: 'KeyZ' },
    { key: 'Е', code: 'KeyT' },
    { key: '!', code: 'Digit1' },
    { key: '+', code: 'Equal' },
  ]
  expect(presses.map((press) => spell(chordOf({ ...held, ...press })).slice(11))).toEqual([
    'W',
    'T',
    '1',
    '=',
  ])
})

test('a choice replaces the default, and null removes it', () => {
  expect(resolved({ open: 'Alt+O', shut: null })).toEqual([{ 'Alt+O': 'open' }, []])
})

test('a conflict names both commands, and the choice wins', () => {
  expect(resolved({ shut: 'ctrl+shift+t' })).toEqual([
    { 'Ctrl+Shift+T': 'shut' },
    ['Ctrl+Shift+T is given to both “Shut” and “Open”. It runs the first.'],
  ])
})

test.each(['T', 'Shift+T', 'Hyper+T', 'Ctrl+', 'Ctrl+Nope'])(
  '%s is refused by name, and the default stays',
  (keys) => {
    expect(resolved({ open: keys })).toEqual([
      { 'Ctrl+Shift+T': 'open', 'Ctrl+Shift+W': 'shut' },
      [`"${keys}" cannot be the shortcut of “Open”.`],
    ])
  },
)
