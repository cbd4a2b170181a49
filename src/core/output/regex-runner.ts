import { once } from 'node:events'
import { realpath } from 'node:fs/promises'
import { createContext, Script } from 'node:vm'
import { Worker } from 'node:worker_threads'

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
export function createRegexRunner(
  pattern: RegExp,
  signal: AbortSignal,
): (texts: string[]) => Promise<Span[]> {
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
