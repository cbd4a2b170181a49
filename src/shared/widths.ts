// How many columns a character takes. xterm, the previews and tmux must agree, or a cursor lands in the wrong cell.
import { Unicode11Addon } from '@xterm/addon-unicode11'

type Width = 0 | 1 | 2

/** What xterm asks of a table of widths. */
interface WidthProvider {
  version: string
  wcwidth(code: number): Width
  charProperties(code: number, preceding: number): number
}

/** The part of an xterm, with or without a page, that is needed here. */
interface Terminal {
  unicode: { register(provider: WidthProvider): void; activeVersion: string }
  parser: { registerOscHandler(command: number, handle: (data: string) => boolean): unknown }
}

const codesIn = (...ranges: [first: number, last: number][]): number[] =>
  ranges.flatMap(([first, last]) => Array.from({ length: last - first + 1 }, (_, at) => first + at))

/** Emoji that xterm's table, or a system's C library, may be too old to know. Future ones go in the last block. */
const RECENT_EMOJI = codesIn(
  [0x1f6d5, 0x1f6df],
  [0x1f6fa, 0x1f6fc],
  [0x1f7e0, 0x1f7eb],
  [0x1f7f0, 0x1f7f0],
  [0x1f90c, 0x1f90f],
  [0x1f93f, 0x1f93f],
  [0x1f971, 0x1f97b],
  [0x1f9a3, 0x1f9af],
  [0x1f9ba, 0x1f9cf],
  [0x1fa70, 0x1faff],
)
const SKIN_TONES = codesIn([0x1f3fb, 0x1f3ff])
/** These are narrow as text, but can take a skin tone, so tmux always gives them two columns. */
const NARROW_PEOPLE = [0x261d, 0x26f9, 0x270c, 0x270d, 0x1f3cb, 0x1f3cc, 0x1f574, 0x1f575, 0x1f590]

/** For tmux's option `codepoint-widths`. By itself, tmux joins a skin tone to only some of the emoji that take one. */
export const TMUX_WIDTHS = [
  ...RECENT_EMOJI.map((code) => `U+${code.toString(16)}=2`),
  ...SKIN_TONES.map((code) => `U+${code.toString(16)}=0`),
].join(',')

const JOINER = 0x200d
const EMOJI_STYLE = 0xfe0f
const isFlagLetter = (code: number): boolean => code >= 0x1f1e6 && code <= 0x1f1ff

/** What the character before was, where that matters. */
const AFTER = { other: 0, joiner: 1, flagLetter: 2 }

/** xterm's encoding of a character's properties. The width is that of the whole cell so far. */
const properties = (after: number, width: number, joins: boolean): number =>
  (after << 3) | (width << 1) | Number(joins)
const widthIn = (encoded: number): number => (encoded >> 1) & 3
const PLAIN_LETTER = properties(AFTER.other, 1, false)

function unicode11(): WidthProvider {
  const found: WidthProvider[] = []
  new Unicode11Addon().activate({
    unicode: { register: (table: WidthProvider) => found.push(table) },
  } as never)
  return found[0]!
}

/** Joins characters into cells as tmux does. Before 3.4, it neither widens an emoji nor joins flags and skin tones. */
function createProvider(version: 'current' | '3.3'): WidthProvider {
  const isCurrent = version === 'current'
  const table = unicode11()
  const changed = new Map<number, Width>([
    ...[...RECENT_EMOJI, ...(isCurrent ? NARROW_PEOPLE : [])].map((code) => [code, 2] as const),
    ...(isCurrent ? SKIN_TONES : []).map((code) => [code, 0] as const),
  ])
  const wcwidth = (code: number): Width => changed.get(code) ?? table.wcwidth(code)
  return {
    version,
    wcwidth,
    charProperties(code, preceding) {
      if (code < 0x7f) return PLAIN_LETTER
      const [width, before, after] = [wcwidth(code), widthIn(preceding), preceding >> 3]
      if (code === JOINER) return properties(AFTER.joiner, before, true)
      if (code === EMOJI_STYLE && isCurrent && before > 0) return properties(AFTER.other, 2, true)
      if (width === 0 || after === AFTER.joiner) return properties(AFTER.other, before, true)
      if (!isCurrent || !isFlagLetter(code)) return properties(AFTER.other, width, false)
      return after === AFTER.flagLetter
        ? properties(AFTER.other, 2, true)
        : properties(AFTER.flagLetter, 1, false)
    },
  }
}

const CURRENT = createProvider('current')
const BEFORE_3_4 = createProvider('3.3')

/** Starts a snapshot, to tell the xterm whose widths apply. */
export const widthsMark = (isBefore34: boolean): string =>
  `\x1b]7770;widths;${(isBefore34 ? BEFORE_3_4 : CURRENT).version}\x07`

export function applyTmuxWidths({ unicode, parser }: Terminal): void {
  unicode.register(CURRENT)
  unicode.register(BEFORE_3_4)
  unicode.activeVersion = CURRENT.version
  parser.registerOscHandler(7770, (data) => {
    const named = [CURRENT, BEFORE_3_4].find(({ version }) => data === `widths;${version}`)
    if (named) unicode.activeVersion = named.version
    return named !== undefined
  })
}

export interface Cell {
  text: string
  columns: number
}

/** Divides text that has no control characters as a terminal does. */
export function cellsOf(text: string, isBefore34 = false): Cell[] {
  const provider = isBefore34 ? BEFORE_3_4 : CURRENT
  const cells: Cell[] = []
  let preceding = 0
  for (const character of text) {
    preceding = provider.charProperties(character.codePointAt(0)!, preceding)
    const joined = preceding & 1 ? cells.pop() : undefined
    cells.push({ text: (joined?.text ?? '') + character, columns: widthIn(preceding) })
  }
  return cells
}

export const isAscii = (text: string): boolean => /^[ -~]*$/.test(text)

export const columnsOf = (text: string, isBefore34 = false): number =>
  isAscii(text) ? text.length : cellsOf(text, isBefore34).reduce((sum, { columns }) => sum + columns, 0)
