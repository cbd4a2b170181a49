import type { Terminal } from '@xterm/headless'
import fc from 'fast-check'
import { columnsOf } from '../../../shared/widths'
import { writeNow } from './viewer'

/** What a terminal is like just before a step. */
interface Moment {
  /** The cursor is past the last column, and wraps at the next character. */
  isPending: boolean
  /** Its row is part of a wrapped line. */
  isInWrappedLine: boolean
  hasWrappedLines: boolean
  hasWrapBelow: boolean
  rowHasWideCharacter: boolean
  hasTabs: boolean
  hasBackground: boolean
  hasLink: boolean
  hadBackground: boolean
  hadLink: boolean
  /** At the cursor, or within reach of what is written there. */
  hasWideAhead: boolean
  hasTextAhead: boolean
  isAlternate: boolean
  x: number
  room: number
}

export interface Step {
  text: string
  /** Where tmux and xterm would themselves do different things, the step is left out. docs/screens.md lists those. */
  unless?: (moment: Moment) => boolean
}

const csi = (...codes: string[]) => fc.constantFrom(...codes.map((code) => `\x1b[${code}`))
const counted = (...finals: string[]) =>
  fc
    .tuple(fc.integer({ min: 1, max: 6 }), fc.constantFrom(...finals))
    .map(([count, final]) => `\x1b[${count}${final}`)
const step = (text: fc.Arbitrary<string>, unless?: Step['unless']) =>
  text.map((each): Step => ({ text: each, unless }))

const WIDE = ['日本', '한', '🥲', '🪉', '👍🏽', '👊🏿', '❤️', '👩‍💻', '🏳️‍🌈', '🇯🇵.', '1️⃣']
const SETS_BACKGROUND = /^\x1b\[(?:4[0-8]|10\d)/

const edits = ({ isPending, isInWrappedLine, rowHasWideCharacter }: Moment) =>
  isPending || isInWrappedLine || rowHasWideCharacter
const overwrites = ({ hasWideAhead, hasLink, hasTextAhead }: Moment) =>
  hasWideAhead || (hasLink && hasTextAhead)
const writing = (text: string): Step => ({
  text,
  unless: (moment) => overwrites(moment) || (moment.hasBackground && columnsOf(text) > moment.room),
})

/** Steps such as programs take. An old tmux gets no character that it may not know. */
export const anyStep = (isOldTmux: boolean): fc.Arbitrary<Step> =>
  fc.oneof(
    { weight: 8, arbitrary: fc.stringMatching(/^[a-z ]{1,12}$/).map(writing) },
    { weight: 2, arbitrary: fc.stringMatching(/^[a-z]{10}[a-z ]{10,50}$/).map(writing) },
    {
      weight: 2,
      arbitrary: fc
        .constantFrom('é', 'e\u0301', '─', ...WIDE.slice(0, isOldTmux ? 2 : undefined))
        .map((text): Step => ({ text, unless: (moment) => overwrites(moment) || moment.room < 5 })),
    },
    {
      weight: 6,
      arbitrary: step(
        fc.constantFrom('\r\n', '\r\n', '\r\n\r\n\r\n', '\r'),
        ({ hasWrapBelow }) => hasWrapBelow,
      ),
    },
    {
      weight: 5,
      arbitrary: step(
        csi(
          '0m',
          '1m',
          '2m',
          '3m',
          '4m',
          '7m',
          '9m',
          '53m',
          '22m',
          '27m',
          '31m',
          '92m',
          '39m',
          '49m',
          '42m',
          '104m',
          '48;5;200m',
          '38;2;1;2;3m',
          '48;2;9;8;7m',
        ),
      ),
    },
    step(
      fc
        .tuple(fc.integer({ min: 1, max: 8 }), fc.integer({ min: 1, max: 30 }))
        .map(([y, x]) => `\x1b[${y};${x}H`),
    ),
    step(
      fc.oneof(counted('A', 'B', 'C', 'D', 'G'), fc.constantFrom('\n', '\b', '\x1bM')),
      ({ isPending, hasWrappedLines }) => isPending || hasWrappedLines,
    ),
    step(
      fc.constant('\t'),
      ({ isPending, hasWideAhead, hadBackground }) => isPending || hasWideAhead || hadBackground,
    ),
    { weight: 3, arbitrary: step(csi('K', 'K', '1K', '2K'), edits) },
    step(counted('@', 'P', 'X'), (moment) => edits(moment) || moment.hasTabs || moment.room < 14),
    step(counted('L', 'M'), ({ x, hasWrappedLines, hasLink }) => x > 0 || hasWrappedLines || hasLink),
    step(csi('J', '2J', '3J'), (moment) => edits(moment) || moment.isAlternate || moment.hasLink),
    step(csi('m'), ({ hasLink }) => hasLink),
    step(fc.constantFrom('\x1b(0', '\x1b(B', '\x1b(B')),
    step(
      fc.constantFrom(
        '\x1b]8;;https://example.com/a\x1b\\',
        '\x1b]8;id=b;https://example.com/b\x07',
        '\x1b]8;;\x07',
      ),
    ),
    step(
      csi(
        '?1h',
        '?1l',
        '?25l',
        '?25h',
        '?1000h',
        '?1002h',
        '?1003h',
        '?1000l',
        '?1006h',
        '?1004h',
        '?1004l',
        '?2004h',
        '?2004l',
        '4 q',
        '5 q',
        '0 q',
      ),
    ),
    step(
      fc.constant('\x1b[0m\x1b(B\x1b]8;;\x07\x1b[?1049h'),
      ({ isAlternate, isPending, hasWrappedLines, hadLink }) =>
        isAlternate || isPending || hasWrappedLines || hadLink,
    ),
    step(fc.constant('\x1b[0m\x1b(B\x1b]8;;\x07\x1b[?1049l'), ({ isAlternate }) => !isAlternate),
  )

/** Plays steps into a plain xterm, and gives the text of those that were not left out. */
export function player(terminal: Terminal): (steps: Step[]) => string {
  let [hasBackground, hasTabs, hasLink] = [false, false, false]
  let [hadBackground, hadLink] = [false, false]
  return (steps: Step[]) =>
    steps
      .filter(({ text, unless }) => {
        const { baseY, cursorX, cursorY, type } = terminal.buffer.active
        const line = (y: number) => terminal.buffer.active.getLine(baseY + y)
        const wraps = Array.from({ length: terminal.rows }, (_, y) => line(y)!.isWrapped)
        const ahead = Array.from({ length: Math.min(3, terminal.rows - cursorY) * terminal.cols }, (_, at) =>
          line(cursorY + Math.floor(at / terminal.cols))!.getCell(at % terminal.cols)!,
        ).slice(cursorX)
        const moment = {
          isPending: cursorX >= terminal.cols,
          isInWrappedLine:
            line(cursorY)!.isWrapped || (cursorY + 1 < terminal.rows && line(cursorY + 1)!.isWrapped),
          hasWrappedLines: wraps.includes(true),
          hasWrapBelow: wraps.includes(true, cursorY + 1),
          rowHasWideCharacter: Array.from({ length: terminal.cols }, (_, x) =>
            line(cursorY)!.getCell(x)!.getWidth(),
          ).includes(2),
          hasTabs,
          hasBackground,
          hasLink,
          hadBackground,
          hadLink,
          hasWideAhead: ahead.some((cell) => cell.getWidth() !== 1),
          hasTextAhead: ahead.some((cell) => cell.getChars() !== ''),
          isAlternate: type === 'alternate',
          x: cursorX,
          room: terminal.cols - cursorX,
        }
        if (unless?.(moment)) return false
        writeNow(terminal, text)
        if (text.includes('\x1b]8')) hasLink = text.includes('https')
        hasTabs ||= text === '\t'
        if (SETS_BACKGROUND.test(text)) hasBackground ||= text !== '\x1b[4m'
        if (/^\x1b\[(?:0?|49)m|\?1049l/.test(text)) hasBackground = false
        hadBackground ||= hasBackground
        hadLink ||= hasLink
        return true
      })
      .map(({ text }) => text)
      .join('')
}
