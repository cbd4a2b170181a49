import { type ReactNode, useCallback } from 'react'
import type { SessionId } from '../../../shared/session'
import { tundra } from '../../state/bridge'
import { useSettings } from '../../state/settings'
import { usePolled } from '../../ui/use-polled'
import { count } from '../../ui/words'
import { LogView } from './LogView'

const REFRESH_MS = 1000

export function SessionLog({ id, target }: { id: SessionId; target: number | null }): ReactNode {
  const isLogging = useSettings(({ outputLogEnabled }) => outputLogEnabled)
  const extent = usePolled(
    useCallback(() => tundra.output.readLines(id, Number.MAX_SAFE_INTEGER, 1), [id]),
    REFRESH_MS,
  )
  if (!extent) return <div className="log-view" />
  return (
    <>
      {extent.evictedLines > 0 && (
        <p className="log-note muted">The first {count(extent.evictedLines, 'line')} are no longer kept.</p>
      )}
      {extent.totalLines === 0 && (
        <p className="log-note muted">
          {isLogging ? 'Nothing has been printed.' : 'Logging is turned off in Settings.'}
        </p>
      )}
      <LogView id={id} extent={extent} target={target} />
    </>
  )
}
