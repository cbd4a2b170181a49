import { CaseSensitive, Regex, Search } from 'lucide-react'
import type { ComponentProps, ReactNode } from 'react'
import { MAX_SEARCH_HITS } from '../../../shared/bridge/output'
import type { SearchQuery } from '../../../shared/output'
import { IconButton } from '../../ui/IconButton'
import type { Results } from './use-search'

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
