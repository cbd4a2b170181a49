import { type KeyboardEvent, useState } from 'react'
import type { SearchQuery } from '../../../shared/output'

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
