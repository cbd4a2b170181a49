export interface KeyPress {
  key: string
  ctrlKey: boolean
  altKey: boolean
  shiftKey: boolean
  metaKey: boolean
}

/** Agent CLIs take this for a new line that does not submit. */
const EVERYWHERE: Record<string, string> = { 'Shift+Enter': '\x1b\r' }

/** The editing keys of every macOS text field, as the keys that bash, zsh and fish bind by default. */
const ON_MAC: Record<string, string> = {
  'Alt+ArrowLeft': '\x1bb',
  'Alt+ArrowRight': '\x1bf',
  'Alt+Backspace': '\x1b\x7f',
  'Alt+Delete': '\x1bd',
  'Meta+ArrowLeft': '\x01',
  'Meta+ArrowRight': '\x05',
  'Meta+Backspace': '\x15',
  'Meta+Delete': '\x0b',
  'Meta+.': '\x03',
}

/** What a key sends to the program where that differs from what xterm would send, and otherwise `undefined`. */
export function specialKeyText(press: KeyPress, isMac: boolean): string | undefined {
  const { key, ctrlKey, altKey, shiftKey, metaKey } = press
  const held = [ctrlKey && 'Ctrl', altKey && 'Alt', shiftKey && 'Shift', metaKey && 'Meta'].filter(Boolean)
  const name = `${held.join('+')}+${key}`
  return EVERYWHERE[name] ?? (isMac ? ON_MAC[name] : undefined)
}

const KEY_CODES: Record<string, number> = { Enter: 13, Tab: 9, Backspace: 127, Escape: 27 }
/** With Ctrl, these send nothing or the same as another key. Ctrl+C and its like stay as they are, and so always work. */
const UNCLEAR_WITH_CTRL = /^[im\d [`,.;'=/-]$/

export interface KeyProtocols {
  kitty: boolean
  modifyOtherKeys: boolean
}

/** What a key sends to a program that has asked to tell keys apart, or `undefined` if it needs no telling apart. */
export function distinctKeyText(
  press: KeyPress,
  { kitty, modifyOtherKeys }: KeyProtocols,
): string | undefined {
  const { key, ctrlKey, altKey, shiftKey, metaKey } = press
  if (metaKey || !(kitty || modifyOtherKeys)) return undefined
  const modifiers = 1 + Number(shiftKey) + 2 * Number(altKey) + 4 * Number(ctrlKey)
  if (key === 'Escape' && kitty && modifiers === 1) return '\x1b[27u'
  const isUnclear = KEY_CODES[key]
    ? ctrlKey || (shiftKey && (key === 'Enter' || (kitty && key !== 'Backspace')))
    : ctrlKey && (shiftKey ? /^[a-z]$/i : UNCLEAR_WITH_CTRL).test(key)
  if (!isUnclear) return undefined
  const code = KEY_CODES[key] ?? (kitty ? key.toLowerCase() : key).charCodeAt(0)
  return kitty ? `\x1b[${code};${modifiers}u` : `\x1b[27;${modifiers};${code}~`
}
