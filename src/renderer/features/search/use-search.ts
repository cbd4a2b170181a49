import { useEffect, useState } from 'react'
import { messageOf } from '../../../shared/errors'
import type { SearchHit, SearchQuery } from '../../../shared/output'
import type { SessionId } from '../../../shared/session'
import { tundra } from '../../state/bridge'

const TYPING_PAUSE_MS = 120

export const EMPTY_QUERY: SearchQuery = { text: '', regex: false, matchCase: false }

export interface Results {
  hits: SearchHit[]
  isDone: boolean
  problem: string | null
}

const NO_RESULTS: Results = { hits: [], isDone: false, problem: null }
let lastSearchId = 0

/** Searches one session's log, or all of them. Hits arrive as they are found. */
export function useSearch(query: SearchQuery, session?: SessionId): Results {
  const [found, setFound] = useState({ query, ...NO_RESULTS })
  useEffect(() => {
    if (!query.text) return
    const searchId = ++lastSearchId
    let results = NO_RESULTS
    const update = (change: Partial<Results>): void => {
      results = { ...results, ...change }
      if (searchId === lastSearchId) setFound({ query, ...results })
    }
    const unsubscribe = tundra.output.onHits(
      (batch) => batch.searchId === searchId && update({ hits: [...results.hits, ...batch.hits] }),
    )
    const timer = setTimeout(() => {
      tundra.output.search({ searchId, session, ...query }).then(
        () => update({ isDone: true }),
        (error: unknown) => update({ isDone: true, problem: messageOf(error) }),
      )
    }, TYPING_PAUSE_MS)
    return () => {
      clearTimeout(timer)
      unsubscribe()
      tundra.output.cancelSearch()
    }
  }, [query, session])
  return found.query === query ? found : NO_RESULTS
}
