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
