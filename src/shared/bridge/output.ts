import { z } from 'zod'
import type { PastCommand } from '../command-marks'
import type { Page, SearchHit } from '../output'
import { type SessionId, sessionId } from '../session'
import { call, event, message } from './declare'

const search = z.object({
  /** Chosen by the caller, and repeated with each batch of hits. */
  searchId: z.int(),
  text: z.string().min(1).max(1000),
  regex: z.boolean(),
  matchCase: z.boolean(),
  /** Every session if absent. */
  session: sessionId.optional(),
})

export const MAX_SEARCH_HITS = 2000

export const output = {
  readLines: call(sessionId, z.int().nonnegative(), z.int().min(1).max(10_000)).returns<Page>(),
  /** The latest commands of a shell, oldest first. */
  pastCommands: call(sessionId).returns<PastCommand[]>(),
  /** What each shell runs, or ran last. */
  lastCommands: call().returns<Record<SessionId, string>>(),
  lastCommandOutput: call(sessionId).returns<string[]>(),
  /** Resolves when the search is over. Starting one cancels the one before. */
  search: call(search).returns(),
  cancelSearch: message(),
  onHits: event<{ searchId: number; hits: SearchHit[] }>(),
}
