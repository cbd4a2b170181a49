/** Powerline and Nerd Font symbols, which live in Unicode's private use areas. Each takes one cell. */
const SYMBOL = /([\ue000-\uf8ff\u{f0001}-\u{f1af0}])/u

export const hasSymbol = (text: string): boolean => SYMBOL.test(text)

/** The text in order, with each symbol as a piece of its own. */
export const splitAtSymbols = (text: string): string[] => text.split(SYMBOL).filter(Boolean)

/** Corners, as fractions of a cell's width and height. */
export type Outline = [x: number, y: number][]

/** The width of a thin separator, as a fraction of the cell's. */
const THIN = 0.16

const outline = (...figures: number[]): Outline =>
  figures.flatMap((x, at): Outline => (at % 2 === 0 ? [[x, figures[at + 1]!]] : []))
const mirrored = (points: Outline): Outline => points.map(([x, y]) => [1 - x, y])

/** Half an ellipse on the cell's left edge, from top to bottom. */
const arc = (width: number, height: number): Outline =>
  Array.from({ length: 17 }, (_, step) => [
    width * Math.sin((step * Math.PI) / 16),
    0.5 - (height / 2) * Math.cos((step * Math.PI) / 16),
  ])

const arrow = outline(0, 0, 1, 0.5, 0, 1)
const thinArrow = outline(0, 0, THIN, 0, 1, 0.5, THIN, 1, 0, 1, 1 - THIN, 0.5)
const round = arc(1, 1)
const thinRound = [...round, ...arc(1 - THIN, 1 - THIN).toReversed()]
const lowerCorner = outline(0, 0, 1, 1, 0, 1)
const upperCorner = outline(0, 0, 1, 0, 0, 1)
const backslash = outline(0, 0, THIN, 0, 1, 1, 1 - THIN, 1)

const FIRST_SEPARATOR = 0xe0b0
const SEPARATORS = [
  [arrow, thinArrow, mirrored(arrow), mirrored(thinArrow)],
  [round, thinRound, mirrored(round), mirrored(thinRound)],
  [lowerCorner, backslash, mirrored(lowerCorner), mirrored(backslash)],
  [upperCorner, mirrored(backslash), mirrored(upperCorner), backslash],
].flat()

/**
 * The shape of a Powerline separator. It must meet the colours on both sides at any font and line height, which
 * a glyph does not.
 */
export const separatorOutline = (symbol: string): Outline | undefined =>
  SEPARATORS[symbol.codePointAt(0)! - FIRST_SEPARATOR]
