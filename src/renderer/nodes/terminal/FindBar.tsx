import { CaseSensitive, ChevronDown, ChevronUp, X } from 'lucide-react'
import { type KeyboardEvent, type ReactNode, useEffect, useState } from 'react'
import { useSelection } from '../../state/selection'
import { IconButton } from '../../ui/controls'
import { useTheme } from '../../ui/theme'
import { Viewer } from './viewer'

export function FindBar({ viewer: { search } }: { viewer: Viewer }): ReactNode {
  const [text, setText] = useState('')
  const [caseSensitive, setCaseSensitive] = useState(false)
  const [results, setResults] = useState({ resultIndex: -1, resultCount: 0 })

  useEffect(() => {
    const subscription = search.onDidChangeResults(setResults)
    return () => {
      subscription.dispose()
      search.clearDecorations()
    }
  }, [search])

  const find = (direction: 'findNext' | 'findPrevious', query = text, matchCase = caseSensitive): void => {
    const { match, accent } = useTheme.getState()
    const decorations = {
      matchBackground: match,
      matchOverviewRuler: match,
      activeMatchBorder: accent,
      activeMatchColorOverviewRuler: accent,
    }
    if (matchCase !== caseSensitive) search.clearDecorations()
    search[direction](query, { caseSensitive: matchCase, decorations })
    setText(query)
    setCaseSensitive(matchCase)
  }
  const close = (): void => useSelection.setState({ finding: null })
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === 'Escape') close()
    // The newest output is at the bottom, so Enter goes up.
    if (event.key === 'Enter') find(event.shiftKey ? 'findNext' : 'findPrevious')
  }
  const { resultIndex, resultCount } = results

  return (
    <div className="find-bar surface" role="search">
      <input
        autoFocus
        className="field"
        aria-label="Find"
        placeholder="Find"
        value={text}
        onChange={({ target }) => find('findPrevious', target.value)}
        onKeyDown={onKeyDown}
      />
      <span className="muted figure" role="status">
        {text &&
          (resultCount === 0
            ? 'No matches'
            : resultIndex < 0
              ? `${resultCount}+`
              : `${resultIndex + 1} of ${resultCount}`)}
      </span>
      <IconButton
        icon={CaseSensitive}
        label="Match case"
        aria-pressed={caseSensitive}
        onClick={() => find('findPrevious', text, !caseSensitive)}
      />
      <IconButton icon={ChevronUp} label="Previous match" onClick={() => find('findPrevious')} />
      <IconButton icon={ChevronDown} label="Next match" onClick={() => find('findNext')} />
      <IconButton icon={X} label="Close find" onClick={close} />
    </div>
  )
}
