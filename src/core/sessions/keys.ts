const NAMED_KEYS = [
  ...'Enter Escape Tab BTab Space BSpace Up Down Left Right Home End PageUp PageDown Insert Delete'.split(
    ' ',
  ),
  ...Array.from({ length: 12 }, (_, at) => `F${at + 1}`),
]
const ALIASES: Record<string, string> = { eof: 'C-d', esc: 'Escape', return: 'Enter', backspace: 'BSpace' }
const KEYS = new Map([
  ...NAMED_KEYS.map((key) => [key.toLowerCase(), key] as const),
  ...Object.entries(ALIASES),
])

/** tmux's name for a key such as `C-c`, `Ctrl+C` or `up`. tmux would type a name that it does not know. */
export function tmuxKey(name: string): string {
  const control = /^(?:(?:c|ctrl)[-+]|\^)([a-z@[\\\]^_])$/i.exec(name)?.[1]
  const meta = /^(?:m|alt)[-+]([a-z\d.])$/i.exec(name)?.[1]
  const key =
    (control && `C-${control.toLowerCase()}`) ?? (meta && `M-${meta}`) ?? KEYS.get(name.toLowerCase())
  if (key) return key
  throw new Error(
    `"${name}" is not a key. Use C-c, M-x and the like, EOF, or one of: ${NAMED_KEYS.join(', ')}`,
  )
}
