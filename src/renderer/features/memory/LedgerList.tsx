import type { ReactNode } from 'react'
import { formatBytes } from '../../../shared/memory'
import { type LedgerEntry, touchesOnlyViewer } from '../../../shared/reclamation'
import { tundra } from '../../state/bridge'
import { ACTION_WORDS } from '../../state/memory'
import { usePolled } from '../../ui/use-polled'
import { sentence } from '../../ui/words'

const REFRESH_MS = 2000

function when(at: number): string {
  const isToday = new Date(at).toDateString() === new Date().toDateString()
  return new Date(at).toLocaleString(
    [],
    isToday ? { hour: '2-digit', minute: '2-digit' } : { month: 'short', day: 'numeric' },
  )
}

function Entry({
  entry: { at, action, name, reason, freedBytes, failure },
}: {
  entry: LedgerEntry
}): ReactNode {
  const words = ACTION_WORDS[action]
  return (
    <li>
      <time className="muted figure" title={new Date(at).toLocaleString()}>
        {when(at)}
      </time>
      <div className="memory-name">
        <span className="clipped">
          {failure ? `Could not ${words.plan.toLowerCase()}` : words.done} <strong>{name}</strong>
        </span>
        <span className={failure ? 'problem' : 'muted'}>{sentence(failure ?? reason)}</span>
      </div>
      <span className="figure">{freedBytes ? formatBytes(freedBytes) : '–'}</span>
    </li>
  )
}

export function LedgerList(): ReactNode {
  const entries = usePolled(tundra.sessionMemory.ledger, REFRESH_MS)
  if (entries?.length === 0)
    return (
      <p className="panel-message muted">
        Nothing has been reclaimed yet. Each step will be listed here, with its reason and what it freed.
      </p>
    )
  // Steps on views are many and small, and would bury the few that concern a program.
  const ofViews = entries?.filter(({ action }) => touchesOnlyViewer(action)) ?? []
  const ofPrograms = entries?.filter(({ action }) => !touchesOnlyViewer(action)) ?? []
  const list = (some: LedgerEntry[]): ReactNode =>
    some.map((entry) => <Entry key={`${entry.at} ${entry.session} ${entry.action}`} entry={entry} />)
  return (
    <ul className="ledger" aria-label="Ledger">
      {list(ofPrograms)}
      {ofPrograms.length > 0 && ofViews.length > 0 && (
        <li className="ledger-heading" aria-hidden>
          Views of terminals
        </li>
      )}
      {list(ofViews)}
    </ul>
  )
}
