import type { ReactNode } from 'react'

/** Added and removed lines. */
export function Counts({ added, removed }: { added: number; removed: number }): ReactNode {
  return (
    <span className="counts figure">
      {added > 0 && <span data-tone="working">+{added.toLocaleString('en')}</span>}
      {removed > 0 && <span data-tone="failed">−{removed.toLocaleString('en')}</span>}
    </span>
  )
}
