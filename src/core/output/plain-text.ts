import { ROW_BREAK } from '../../shared/output'
import { drawnLine } from './drawn-line'
import { drawnScreen, ROW_MOVE } from './drawn-screen'

const ESCAPE = 0x1b

const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g
const COLOUR = /\x1b\[[\d;:]*m/g
/** Before each prompt, zsh prints a mark and a row of spaces that wraps if the line already holds output. */
const ZSH_LINE_FILLER = /[%#] {10,1000}\r \r+(?:\x1b\[J)?/

const PROMPT_END = '\x1b]133;B'
/** At the right margin, bash prints a space to make the terminal wrap, and returns to write over it. */
const TYPED_WRAP = / \r(?=[^\x00-\x1f])/g

function joinTypedRows(line: string): string {
  const at = line.indexOf(PROMPT_END)
  return at < 0 ? line : line.slice(0, at) + line.slice(at).replace(TYPED_WRAP, '')
}

const COMMAND_START = '\x1b]133;C'

function lastState(line: string): string {
  // Once a suggestion has wrapped, zsh steps down to the command's output without a newline.
  const at = line.includes(PROMPT_END) ? line.indexOf(COMMAND_START) : -1
  return (at < 0 ? [line] : [line.slice(0, at), line.slice(at)])
    .map((part) => drawnLine(joinTypedRows(part).replace(ZSH_LINE_FILLER, '')))
    .filter(Boolean)
    .join(ROW_BREAK)
}

const MOVES_BY_ROW = new RegExp(ROW_MOVE)
/** A full-screen program leaves its screen, or a shell's prompt begins. */
const AFTER_SCREEN = /(?=\x1b\[\?(?:1049|1047|47)l|\x1b\]133;A)/

function plainUncoloured(raw: string): string {
  const line = raw.endsWith('\r') ? raw.slice(0, -1) : raw
  if (line.search(CONTROLS) < 0) return line
  if (!MOVES_BY_ROW.test(line)) return lastState(line)
  const parts = line.split(AFTER_SCREEN)
  const screens = parts.map((part) =>
    MOVES_BY_ROW.test(part) && !part.includes(PROMPT_END) ? drawnScreen(part) : '',
  )
  // Such as `clear`, or a program that only puts its one line somewhere.
  if (!screens.some((screen) => screen.includes(ROW_BREAK))) return lastState(line)
  return parts
    .map((part, at) => screens[at] || lastState(part))
    .filter(Boolean)
    .join(ROW_BREAK)
}

/** One line of a program's output, without its newline, as text: of a line that was redrawn, the last state, and of a screen, every row that it showed. */
export const plainLine = (raw: string): string => plainUncoloured(raw.replace(COLOUR, ''))

/** Colours go in one pass, which leaves most lines with nothing more to do. */
export const plainLines = (raw: string): string[] => raw.replace(COLOUR, '').split('\n').map(plainUncoloured)

/** A longer sequence than this, such as an image, is not waited for. */
const LONGEST_SEQUENCE = 8192
const UNFINISHED_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_k][^\x07\x1b\n]*\x1b?|[ -/]*)$/

function unfinishedCharacterLength(bytes: Buffer): number {
  for (let back = 1; back <= Math.min(3, bytes.length); back++) {
    const byte = bytes[bytes.length - back]!
    if (byte < 0x80) break
    if (byte >= 0xc0) return back < Math.clz32(~(byte << 24)) ? back : 0
  }
  return 0
}

/** Leaves off a last character or escape sequence of which only a part has arrived. */
export function wholePart(bytes: Buffer): Buffer {
  const escape = bytes.indexOf(ESCAPE, Math.max(0, bytes.length - LONGEST_SEQUENCE))
  const sequence = escape < 0 ? null : UNFINISHED_SEQUENCE.exec(bytes.toString('latin1', escape))
  return bytes.subarray(0, bytes.length - (sequence?.[0].length ?? unfinishedCharacterLength(bytes)))
}
