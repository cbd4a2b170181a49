import { type ReactNode, useState } from 'react'
import type { SessionId } from '../../../shared/session'
import { tundra } from '../../state/bridge'
import { useSession } from '../../state/sessions'
import { nameOf } from '../../state/status'
import { Dialog } from '../../ui/Dialog'
import { attempt } from '../../ui/notices'
import type { OverlayProps } from '../../ui/overlays'
import { SearchField } from './SearchField'
import { SessionLog } from './SessionLog'
import { useHitCursor } from './use-hit-cursor'
import { EMPTY_QUERY, useSearch } from './use-search'

export function FullOutput({ id, close }: OverlayProps & { id: SessionId }): ReactNode {
  const name = nameOf(useSession(id))
  const [query, setQuery] = useState(EMPTY_QUERY)
  const results = useSearch(query, id)
  const { current, step, onArrow } = useHitCursor(query, results.hits.length)
  const save = (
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
