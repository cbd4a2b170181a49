import { CaseSensitive, Regex, Search } from 'lucide-react'
import { type ComponentProps, type KeyboardEvent, type ReactNode, useEffect, useState } from 'react'
import { MAX_SEARCH_HITS } from '../../../shared/bridge/output'
import { messageOf } from '../../../shared/errors'
import type { SearchHit, SearchQuery } from '../../../shared/output'
import type { SessionId } from '../../../shared/session'
import { tundra } from '../../state/bridge'
import { IconButton } from '../../ui/controls'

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

interface HitCursor {
  current: number
  choose: (index: number) => void
  step: (by: number) => void
  onArrow: (event: KeyboardEvent) => void
}

/** Which hit is the current one. A new query starts at the first. */
export function useHitCursor(query: SearchQuery, hitCount: number): HitCursor {
  const [chosen, setChosen] = useState({ query, index: 0 })
  const current = chosen.query === query ? chosen.index : 0
  const choose = (index: number): void => setChosen({ query, index })
  const step = (by: number): void => choose(hitCount && (current + by + hitCount) % hitCount)
  const onArrow = (event: KeyboardEvent): void => {
    if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return
    event.preventDefault()
    step(event.key === 'ArrowDown' ? 1 : -1)
  }
  return { current, choose, step, onArrow }
}

interface Props extends Omit<ComponentProps<'input'>, 'results'> {
  label: string
  query: SearchQuery
  setQuery: (query: SearchQuery) => void
  results: Results
  /** The index of the current hit. */
  current: number
}

function progress({ hits, isDone }: Results, current: number): string {
  if (hits.length === 0) return isDone ? 'No matches' : 'Searching…'
  return `${current + 1} of ${hits.length.toLocaleString('en')}${!isDone || hits.length >= MAX_SEARCH_HITS ? '+' : ''}`
}

export function SearchField({
  label,
  query,
  setQuery,
  results,
  current,
  children,
  ...rest
}: Props): ReactNode {
  const { text, regex, matchCase } = query
  return (
    <div className="search-field" role="search">
      <Search className="muted" aria-hidden />
      <input
        autoFocus
        aria-label={label}
        placeholder={label}
        maxLength={1000}
        value={text}
        onChange={({ target }) => setQuery({ ...query, text: target.value })}
        {...rest}
      />
      <span className={results.problem ? 'problem' : 'muted figure'} role="status">
        {text && (results.problem ?? progress(results, current))}
      </span>
      <IconButton
        icon={CaseSensitive}
        label="Match case"
        aria-pressed={matchCase}
        onClick={() => setQuery({ ...query, matchCase: !matchCase })}
      />
      <IconButton
        icon={Regex}
        label="Regular expression"
        aria-pressed={regex}
        onClick={() => setQuery({ ...query, regex: !regex })}
      />
      {children}
    </div>
  )
}
