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

export interface Bindable {
  id: string
  title: string
  keys?: string
}

/**
 * A browser keeps many of the usual shortcuts for itself, so there Mod is Alt+Shift, and Mod+Alt is Ctrl+Alt+Shift.
 * Copying keeps its keys, and pasting is left to the browser, which then needs no permission.
 */
export function inBrowser<B extends Bindable>(command: B): B {
  if (command.id === 'copy') return command
  const keys = command.keys?.replace('Mod+Alt', 'Ctrl+Alt+Shift').replace('Mod', 'Alt+Shift')
  return { ...command, keys: command.id === 'paste' ? undefined : keys }
}

export interface Bindings {
  chords: Map<string, Chord>
  /** Command ids by the spelling of their chord. */
  commands: Map<string, string>
  problems: string[]
}

/** The user's choices win over the defaults. Whatever loses its keys, or cannot be understood, is named. */
export function resolveBindings(
  all: Bindable[],
  chosen: Record<string, string | null>,
  isMac: boolean,
): Bindings {
  const bindings: Bindings = { chords: new Map(), commands: new Map(), problems: [] }
  const titleOf = (id: string): string | undefined => all.find((command) => command.id === id)?.title
  const bind = (id: string, chord: Chord | null): void => {
    const holder = chord && bindings.commands.get(spell(chord))
    if (holder)
      bindings.problems.push(
        `${display(chord, isMac)} is given to both “${titleOf(holder)}” and “${titleOf(id)}”. It runs the first.`,
      )
    else if (chord) {
      bindings.chords.set(id, chord)
      bindings.commands.set(spell(chord), id)
    }
  }

  const replaced = new Set<string>()
  for (const [id, keys] of Object.entries(chosen)) {
    const chord = keys === null ? null : parseChord(keys, isMac)
    if (!titleOf(id)) bindings.problems.push(`"${id}" is not a command.`)
    else if (keys !== null && !chord)
      bindings.problems.push(`"${keys}" cannot be the shortcut of “${titleOf(id)}”.`)
    else {
      replaced.add(id)
      bind(id, chord)
    }
  }
  for (const { id, keys } of all) if (keys && !replaced.has(id)) bind(id, parseChord(keys, isMac))
  return bindings
}
