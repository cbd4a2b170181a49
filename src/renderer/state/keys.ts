/** A shortcut is written like "Mod+Alt+T". Mod is Cmd on macOS and Ctrl+Shift elsewhere. */
export interface Chord {
  ctrl: boolean
  alt: boolean
  shift: boolean
  meta: boolean
  key: string
}

type KeyPress = Pick<KeyboardEvent, 'key' | 'code' | 'ctrlKey' | 'altKey' | 'shiftKey' | 'metaKey'>

const PUNCTUATION: Record<string, string> = {
  Minus: '-',
  Equal: '=',
  BracketLeft: '[',
  BracketRight: ']',
  Backslash: '\\',
  Semicolon: ';',
  Quote: "'",
  Backquote: '`',
  Comma: ',',
  Period: '.',
  Slash: '/',
  NumpadAdd: '=',
  NumpadSubtract: '-',
  NumpadEnter: 'Enter',
}
const NAMED = [
  'Enter',
  'Tab',
  'Space',
  'Backspace',
  'Delete',
  'Insert',
  'Escape',
  'Home',
  'End',
  'PageUp',
  'PageDown',
  'Left',
  'Right',
  'Up',
  'Down',
]
const KEY = /^([A-Z0-9\-=[\]\\;'`,./]|F([1-9]|1\d|2[0-4]))$/
const SYMBOLS: Record<string, string> = { Left: '←', Right: '→', Up: '↑', Down: '↓' }

/** Letters follow the keyboard layout. Shift changes what other keys print, so those go by position. */
export function chordOf({ key, code, ctrlKey, altKey, shiftKey, metaKey }: KeyPress): Chord {
  const name = /^[a-z]$/i.test(key)
    ? key.toUpperCase()
    : (PUNCTUATION[code] ?? code.replace(/^(Key|Digit|Arrow)/, ''))
  return { ctrl: ctrlKey, alt: altKey, shift: shiftKey, meta: metaKey, key: name }
}

/** `null` if the text is no shortcut, or is one that would take ordinary typing from the terminals. */
export function parseChord(text: string, isMac: boolean): Chord | null {
  const parts = text.split('+').map((part) => part.trim().toUpperCase())
  const last = parts.pop() ?? ''
  const key = KEY.test(last) ? last : NAMED.find((name) => name.toUpperCase() === last)
  const has = (...names: string[]): boolean => names.some((name) => parts.includes(name))
  const mod = isMac ? 'META' : 'CTRL SHIFT'
  const is = (name: string, ...aliases: string[]): boolean =>
    has(name, ...aliases) || (has('MOD') && mod.includes(name))
  const chord = {
    ctrl: is('CTRL'),
    alt: is('ALT', 'OPTION'),
    shift: is('SHIFT'),
    meta: is('META', 'CMD', 'SUPER'),
  }
  const isKnown = parts.every((part) => /^(MOD|CTRL|ALT|OPTION|SHIFT|META|CMD|SUPER)$/.test(part))
  const isTyping = !chord.ctrl && !chord.alt && !chord.meta && !/^F\d|^INSERT$/.test(last)
  return key && isKnown && !isTyping ? { ...chord, key } : null
}

/** One spelling for each chord. Electron reads it as an accelerator. */
export function spell({ ctrl, alt, shift, meta, key }: Chord): string {
  return [ctrl && 'Ctrl', shift && 'Shift', alt && 'Alt', meta && 'Meta', key].filter(Boolean).join('+')
}

export function display(chord: Chord, isMac: boolean): string {
  const key = SYMBOLS[chord.key] ?? chord.key
  if (!isMac) return spell({ ...chord, key })
  return [chord.ctrl && '⌃', chord.alt && '⌥', chord.shift && '⇧', chord.meta && '⌘', key]
    .filter(Boolean)
    .join('')
}
