import { createContext, Script } from 'node:vm'
import { messageOf } from '../../shared/errors'
import type { SearchQuery } from '../../shared/output'
import { plainLines } from './plain-text'
import { createSieve, escapeRegex } from './sieve'

export interface LineMatch {
  /** Which line of the block. */
  index: number
  text: string
  start: number
  end: number
}

/** Gives the first match in each line of a block of raw output, as plain text. */
export type Matcher = (bytes: Buffer) => LineMatch[]

/** An ordinary expression gets through a block in about a millisecond. */
const REGEX_TIMEOUT_MS = 500

function compile(source: string, flags: string): RegExp {
  try {
    return new RegExp(source, flags)
  } catch (error) {
    const cause = messageOf(error).split(': ').at(-1)
    throw new Error(`"${source}" is not a valid regular expression: ${cause}`, { cause: error })
  }
}

function matchLines(pattern: RegExp, lines: string[]): LineMatch[] {
  const matches: LineMatch[] = []
  for (const [index, text] of lines.entries()) {
    const match = pattern.exec(text)
    // What follows the block's last newline is not a line.
    if (!match || (!text && index === lines.length - 1)) continue
    matches.push({ index, text, start: match.index, end: match.index + match[0].length })
  }
  return matches
}

/** Turning output into text is the slow part, so a block in which the text cannot occur is spared it. */
function textMatcher(text: string, flags: string): Matcher {
  const pattern = compile(escapeRegex(text), flags)
  const mayHold = createSieve(text, flags)
  return (bytes) => {
    const raw = bytes.toString()
    return mayHold(raw) ? matchLines(pattern, plainLines(raw)) : []
  }
}

/** Only a script's timeout can interrupt an expression that backtracks without end. */
function regexMatcher(source: string, flags: string): Matcher {
  const pattern = compile(source, flags)
  const script = new Script('work()')
  const context = createContext({})
  return (bytes) => {
    const lines = plainLines(bytes.toString())
    context.work = () => matchLines(pattern, lines)
    try {
      return script.runInContext(context, { timeout: REGEX_TIMEOUT_MS }) as LineMatch[]
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error
      throw new Error(`The regular expression "${source}" takes too long to match. Simplify it.`, {
        cause: error,
      })
    }
  }
}

export function createMatcher({ text, regex, matchCase }: SearchQuery): Matcher {
  if (!text) throw new Error('There is nothing to look for: the text is empty')
  return (regex ? regexMatcher : textMatcher)(text, matchCase ? '' : 'i')
}
