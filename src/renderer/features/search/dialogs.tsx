import { useVirtualizer } from '@tanstack/react-virtual'
import { X } from 'lucide-react'
import { type ReactNode, useEffect, useRef, useState } from 'react'
import type { SearchHit } from '../../../shared/output'
import type { SessionId } from '../../../shared/session'
import { showSession } from '../../nodes/terminal/lifecycle'
import { StatusBadge } from '../../nodes/terminal/SessionStatus'
import { obtainViewer } from '../../nodes/terminal/viewer'
import { tundra } from '../../state/bridge'
import { isBrowser } from '../../state/link'
import { nameOf, sessionOf, useSession } from '../../state/sessions'
import { IconButton } from '../../ui/controls'
import { attempt } from '../../ui/notices'
import { Dialog, type OverlayProps } from '../../ui/overlays'
import { EMPTY_QUERY, SearchField, useHitCursor, useSearch } from './SearchField'
import { SessionLog } from './SessionLog'

const HIT_PX = 26
const CHARACTERS_BEFORE_MATCH = 40

function HitList({
  hits,
  current,
  choose,
}: {
  hits: SearchHit[]
  current: number
  choose: (index: number) => void
}): ReactNode {
  const ref = useRef<HTMLDivElement>(null)
  const list = useVirtualizer({
    count: hits.length,
    getScrollElement: () => ref.current,
    estimateSize: () => HIT_PX,
  })
  useEffect(() => list.scrollToIndex(current), [list, current])
  return (
    <div ref={ref} className="hit-list" id="hits" role="listbox" aria-label="Matches" tabIndex={0}>
      <div style={{ height: list.getTotalSize() }}>
        {list.getVirtualItems().map(({ index, start: top }) => {
          const { session, line, text, start, end } = hits[index]!
          return (
            <div
              key={index}
              id={`hit-${index}`}
              role="option"
              aria-selected={index === current}
              className="hit"
              style={{ top }}
              onClick={() => choose(index)}
            >
              <StatusBadge session={sessionOf(session)} iconOnly />
              <span className="clipped">{nameOf(sessionOf(session))}</span>
              <span className="muted figure">{line}</span>
              <code className="clipped">
                {start > CHARACTERS_BEFORE_MATCH && '…'}
                {text.slice(Math.max(0, start - CHARACTERS_BEFORE_MATCH), start)}
                <mark>{text.slice(start, end)}</mark>
                {text.slice(end)}
              </code>
            </div>
          )
        })}
      </div>
    </div>
  )
}

/** Searches the logs, so nothing is woken. The chosen line is shown in its context below. */
export function SearchEverything({ close }: OverlayProps): ReactNode {
  const [query, setQuery] = useState(EMPTY_QUERY)
  const results = useSearch(query)
  const { current, choose, onArrow } = useHitCursor(query, results.hits.length)
  const hit = results.hits[current]
  const session = hit && sessionOf(hit.session)
  const goThere = (): void => {
    if (!session) return
    close()
    showSession(session)
    // A tab in the log is a run of spaces on the screen.
    const [before, after] = [hit.text.slice(0, hit.start), hit.text.slice(hit.start)]
    obtainViewer(session.id).seek(`${before.split('\t').at(-1)}${after.split('\t')[0]}`.trim())
  }
  return (
    <Dialog title="Search all output" className="wide tall" header="hidden" close={close}>
      <SearchField
        label="Search the output of every session"
        {...{ query, setQuery, results, current }}
        aria-controls={hit && 'hits'}
        aria-activedescendant={hit && `hit-${current}`}
        onKeyDown={(event) => (event.key === 'Enter' ? (event.preventDefault(), goThere()) : onArrow(event))}
      >
        <IconButton icon={X} label="Close" onClick={close} />
      </SearchField>
      {hit ? (
        <>
          <HitList hits={results.hits} current={current} choose={choose} />
          <div className="context-header">
            <strong className="clipped grow">{nameOf(session)}</strong>
            <button className="button" onClick={goThere}>
              Go to terminal <kbd>Enter</kbd>
            </button>
          </div>
          <SessionLog key={hit.session} id={hit.session} target={hit.line} />
        </>
      ) : (
        <p className="panel-message muted">
          Sleeping and finished sessions are searched too, without waking them.
        </p>
      )}
    </Dialog>
  )
}

export function FullOutput({ id, close }: OverlayProps & { id: SessionId }): ReactNode {
  const name = nameOf(useSession(id))
  const [query, setQuery] = useState(EMPTY_QUERY)
  const results = useSearch(query, id)
  const { current, step, onArrow } = useHitCursor(query, results.hits.length)
  const save = !isBrowser() && (
    <button
      className="button"
      onClick={() => attempt('The output was not saved', () => tundra.output.save(id))}
    >
      Save…
    </button>
  )
  return (
    <Dialog title={`Full output: ${name}`} className="wide tall" header={save} close={close}>
      <SearchField
        label="Search this output"
        {...{ query, setQuery, results, current }}
        onKeyDown={(event) => (event.key === 'Enter' ? step(event.shiftKey ? -1 : 1) : onArrow(event))}
      />
      <SessionLog id={id} target={results.hits[current]?.line ?? null} />
    </Dialog>
  )
}
