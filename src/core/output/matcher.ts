import { once } from 'node:events'
import { realpath } from 'node:fs/promises'
import { createContext, Script } from 'node:vm'
import { Worker } from 'node:worker_threads'
import { messageOf } from '../../shared/errors'
import type { SearchQuery } from '../../shared/output'
import { plainLine, plainLines } from './plain-text'
import { createSieve, escapeRegex, requiredTexts } from './sieve'

/** An ordinary expression gets through a block in about a millisecond, which is not worth a thread. */
const QUICK_MS = 10
const LONGEST_MS = 2000

/** For each text that matches: which one it is, and where its first match starts and ends. */
export type Span = [at: number, start: number, end: number]

/** Source text, since it runs both in a script that can time out and in a thread, where no import reaches. */
const FIND_SPANS = `(pattern, texts) => texts.flatMap((text, at) => {
  const match = pattern.exec(text)
  return match ? [[at, match.index, match.index + match[0].length]] : []
})`

const THREAD = `
  const { parentPort, workerData } = require('node:worker_threads')
  parentPort.on('message', (texts) => parentPort.postMessage((${FIND_SPANS})(workerData, texts)))
  parentPort.postMessage('ready')`

async function startThread(pattern: RegExp, signal: AbortSignal): Promise<Worker> {
  // Node cannot start a thread in a folder that has been deleted.
  await realpath('.').catch(() => process.chdir('/'))
  signal.throwIfAborted()
  const thread = new Worker(THREAD, { eval: true, workerData: pattern, execArgv: [] })
  signal.addEventListener('abort', () => void thread.terminate())
  await once(thread, 'message', { signal })
  return thread
}

async function findInThread(thread: Worker, texts: string[], signal: AbortSignal): Promise<Span[] | null> {
  const timer = setTimeout(() => void thread.terminate(), LONGEST_MS)
  const answered = new AbortController()
  const options = { signal: answered.signal }
  thread.postMessage(texts)
  try {
    const [reply] = await Promise.race([once(thread, 'message', options), once(thread, 'exit', options)])
    signal.throwIfAborted()
    return Array.isArray(reply) ? (reply as Span[]) : null
  } finally {
    clearTimeout(timer)
    answered.abort()
  }
}

/**
 * Runs a user's regular expression without holding up the event loop: one that proves slow moves to a thread of
 * its own. The caller must abort `signal` when it is done, which ends that thread and any match under way in it.
 */
function createRegexRunner(pattern: RegExp, signal: AbortSignal): (texts: string[]) => Promise<Span[]> {
  const context = createContext({ pattern })
  new Script(`findSpans = ${FIND_SPANS}`).runInContext(context)
  const script = new Script('findSpans(pattern, texts)')
  let thread: Worker | undefined
  return async (texts) => {
    if (!thread) {
      context.texts = texts
      try {
        return script.runInContext(context, { timeout: QUICK_MS }) as Span[]
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error
      }
    }
    thread ??= await startThread(pattern, signal)
    signal.throwIfAborted()
    const spans = await findInThread(thread, texts, signal)
    if (spans) return spans
    throw new Error(`The regular expression "${pattern.source}" takes too long to match. Simplify it.`)
  }
}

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
