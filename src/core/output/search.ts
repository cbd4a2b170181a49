import type { SearchHit, SearchQuery } from '../../shared/output'
import type { Session } from '../model/session'
import { type Block, readBlocks } from './blocks'
import { type LogSource, openLog } from './log'
import { createMatcher, type LineMatch, type Matcher } from './matcher'

const LONGEST_EXCERPT = 240
const LEAD_IN = 60

export type Searchable = LogSource & Pick<Session, 'id' | 'record'>

export function toHit(session: string, firstLine: number, { index, text, start, end }: LineMatch): SearchHit {
  const from = Math.max(0, Math.min(start - LEAD_IN, text.length - LONGEST_EXCERPT))
  // A copy: a slice would keep the whole block's text in memory.
  const excerpt = Buffer.from(text.slice(from, from + LONGEST_EXCERPT)).toString()
  return {
    session,
    line: firstLine + index,
    text: excerpt,
    start: start - from,
    end: Math.min(end - from, excerpt.length),
  }
}

const openBlocks = async (session: LogSource, spare: Buffer[]): Promise<AsyncIterable<Block>> =>
  readBlocks(await openLog(session), undefined, spare)

async function* findHits(
  sessions: Searchable[],
  match: Matcher,
  limit: number,
  signal: AbortSignal,
): AsyncIterable<SearchHit[]> {
  const spare: Buffer[] = []
  let hitsLeft = limit
  const newestFirst = sessions.toSorted((a, b) => b.record.startedAt - a.record.startedAt)
  let ahead: Promise<AsyncIterable<Block>> | undefined
  for (const [at, session] of newestFirst.entries()) {
    const blocks = await (ahead ?? openBlocks(session, spare))
    const next = newestFirst[at + 1]
    ahead = next && openBlocks(next, spare)
    // A failure is thrown where this is awaited. If the search stops first, it never wanted that log.
    void Promise.allSettled([ahead])
    // A huge line comes in several blocks.
    let lastLine = -1
    for await (const block of blocks) {
      signal.throwIfAborted()
      const matches = await match(block.bytes)
      if (matches.length === 0) continue
      const { line } = block.start()
      const fresh = matches.filter(({ index }) => line + index > lastLine).slice(0, hitsLeft)
      lastLine = line + matches.at(-1)!.index
      if (fresh.length > 0) yield fresh.map((found) => toHit(session.id, line, found))
      if ((hitsLeft -= fresh.length) <= 0) return
    }
  }
}

/**
 * One hit for each matching line: the newest session first, and in a session the oldest line first.
 * Wakes nothing. Ends quietly at the limit or when aborted.
 */
export async function* searchLogs(
  sessions: Searchable[],
  query: SearchQuery,
  { limit, signal }: { limit: number; signal?: AbortSignal },
): AsyncIterable<SearchHit[]> {
  const done = new AbortController()
  const stopped = signal ? AbortSignal.any([signal, done.signal]) : done.signal
  try {
    yield* findHits(sessions, createMatcher(query, stopped), limit, stopped)
  } catch (error) {
    if (!stopped.aborted) throw error
  } finally {
    done.abort()
  }
}
