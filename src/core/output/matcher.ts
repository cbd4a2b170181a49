import { messageOf } from '../../shared/errors'
import type { SearchQuery } from '../../shared/output'
import { plainLine, plainLines } from './plain-text'
import { createRegexRunner } from './regex-runner'
import { requiredTexts } from './required-texts'
import { createSieve, escapeRegex } from './sieve'

interface Line {
  /** Which line of the block. */
  index: number
  text: string
}

export interface LineMatch extends Line {
  start: number
  end: number
}

/** Gives the first match in each line of a block of raw output, as plain text. */
export type Matcher = (bytes: Buffer) => Promise<LineMatch[]>

function compile(source: string, flags: string): RegExp {
  try {
    return new RegExp(source, flags)
  } catch (error) {
    const cause = messageOf(error).split(': ').at(-1)
    throw new Error(`"${source}" is not a valid regular expression: ${cause}`, { cause: error })
  }
}

function matchLines(pattern: RegExp, lines: Line[]): LineMatch[] {
  const matches: LineMatch[] = []
  for (const { index, text } of lines) {
    const match = pattern.exec(text)
    if (match) matches.push({ index, text, start: match.index, end: match.index + match[0].length })
  }
  return matches
}

function everyLine(bytes: Buffer): Line[] {
  const texts = plainLines(bytes.toString())
  // What follows the block's last newline is not a line.
  if (!texts.at(-1)) texts.pop()
  return texts.map((text, index) => ({ index, text }))
}

/** Turning output into text is the slow part, so a line that cannot match is spared it. */
function siftedLines(alternatives: string[][], flags: string): (bytes: Buffer) => Line[] {
  const sift = createSieve(alternatives, flags)
  // Latin-1 is a plain copy, several times quicker than UTF-8, and ASCII is the same in both.
  const isAscii = alternatives.flat().every((text) => /^[\0-\x7f]*$/.test(text))
  return (bytes) => {
    const raw = bytes.toString(isAscii ? 'latin1' : 'utf8')
    let [index, counted] = [0, 0]
    return sift(raw).map((start) => {
      for (; counted < start; counted = raw.indexOf('\n', counted) + 1) index++
      const newline = raw.indexOf('\n', start)
      const end = newline < 0 ? raw.length : newline
      return { index, text: plainLine(isAscii ? bytes.toString('utf8', start, end) : raw.slice(start, end)) }
    })
  }
}

function textMatcher(text: string, flags: string): Matcher {
  const pattern = compile(escapeRegex(text), flags)
  const linesOf = siftedLines([[text]], flags)
  return async (bytes) => matchLines(pattern, linesOf(bytes))
}

function regexMatcher(source: string, flags: string, signal: AbortSignal): Matcher {
  const findSpans = createRegexRunner(compile(source, flags), signal)
  const required = requiredTexts(source)
  const linesOf = required ? siftedLines(required, flags) : everyLine
  return async (bytes) => {
    const lines = linesOf(bytes)
    if (lines.length === 0) return []
    const spans = await findSpans(lines.map(({ text }) => text))
    return Array.from(spans, ([at, start, end]) => ({ ...lines[at]!, start, end }))
  }
}

/** Abort `signal` when done: that stops a slow regular expression, and frees the thread that it has taken. */
export function createMatcher({ text, regex, matchCase }: SearchQuery, signal: AbortSignal): Matcher {
  if (!text) throw new Error('There is nothing to look for: the text is empty')
  const flags = matchCase ? '' : 'i'
  return regex ? regexMatcher(text, flags, signal) : textMatcher(text, flags)
}
