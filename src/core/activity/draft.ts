import stripAnsi from 'strip-ansi'
import type { LiveSession } from '../model/session'
import { mapInSlices } from '../scheduling/slices'
import { PROMPT_MARK } from './decide-waiting'
import { readShellInputs, type ShellInput } from './shell-integration'
import { type PaneText, readPaneTexts } from './terminal-state'

/** Shells shorten a prompt that is too wide from the left. */
const LONGEST_ENDING = 16

/** Everything up to the last piece of a bash prompt whose text is not known here. */
const UP_TO_LAST_EXPANSION = /^.*(\\[^$\\]|\$[({].*[)}]|\$[\w?]+|`|\n)/s
const ANY_ENDING = new RegExp(`(${PROMPT_MARK}) `)

const escapeRegExp = (text: string): string => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')

/** Matches the end of the prompt: its own last characters where they are known, else a usual mark. */
export function promptEnding({ kind, text }: ShellInput): RegExp {
  const literal =
    kind === 'template'
      ? text
          .replace(/\\\[.*?\\\]|\x01.*?\x02/gs, '')
          .replaceAll('\\$', '\0')
          .replace(UP_TO_LAST_EXPANSION, '')
      : // `ESC ( B` is how terminfo ends a colour.
        stripAnsi(text.replaceAll('\x1b(B', ''))
  if (!literal.trim()) return ANY_ENDING
  return new RegExp(escapeRegExp(literal.slice(-LONGEST_ENDING)).replaceAll('\0', '[$#]'))
}

/** The most columns that the text can take, counting any character that may be wide as two. */
const widest = (text: string): number => text.length + (text.match(/[\u1100-\uffff]/g)?.length ?? 0)

/** True only if the last line is a prompt, the cursor is at its end, and at most a right prompt follows. */
export function showsBarePrompt({ rows, lines, cursorX, cursorY, cols }: PaneText, ending: RegExp): boolean {
  if (rows.findLastIndex(Boolean) !== cursorY) return false
  const line = lines.findLast(Boolean) ?? ''
  // The first match: a later one could be the end of a command such as `cat > `.
  const match = ending.exec(`${line}  `)
  if (!match) return false
  const end = match.index + match[0].length
  const rest = line.slice(end)
  if (!rest) return true
  // A right prompt reaches the margin, after the line's widest gap.
  const gap = /^ */.exec(rest)?.[0] ?? ''
  const isRightPrompt = gap.length > 1 && !rest.trimStart().includes(gap) && widest(line) >= cols - 2
  return isRightPrompt && cursorX <= widest(line.slice(0, end))
}

/**
 * Whether each shell, being at its prompt, holds input that was not sent. When in doubt it does;
 * `null` if its pane could not be read.
 */
export async function readDrafts(sessions: LiveSession[]): Promise<(boolean | null)[]> {
  const inputs = await readShellInputs(sessions)
  const isTold = ({ kind }: ShellInput): boolean => kind === 'typed' || kind === 'empty'
  const texts = await readPaneTexts(sessions.filter((_, at) => !isTold(inputs[at]!)).map(({ pane }) => pane))
  return mapInSlices(inputs, (input) => {
    if (isTold(input)) return input.kind === 'typed'
    const text = texts.shift()
    return text ? !showsBarePrompt(text, promptEnding(input)) : null
  })
}
