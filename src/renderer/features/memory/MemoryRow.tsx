import { ChevronDown, ChevronRight } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { formatBytes, type MemoryUse } from '../../../shared/memory'
import { IconButton } from '../../ui/IconButton'

interface Props {
  name: string
  /** Absent for a session that has no process. */
  use?: MemoryUse
  choice?: ReactNode
  status?: ReactNode
  detail?: ReactNode
  actions?: ReactNode
  /** A click on the row. */
  open?: () => void
  /** False for the app's own line, which is no row of a table. */
  isSession?: boolean
}

export function MemoryRow({
  name,
  use,
  choice,
  status,
  detail,
  actions,
  open,
  isSession = true,
}: Props): ReactNode {
  const [isExpanded, setExpanded] = useState(false)
  const cell = isSession ? 'cell' : undefined
  return (
    <div
      role={isSession ? 'row' : undefined}
      className="memory-row"
      onClick={({ target }) => (target as Element).closest('button, input, .processes') ?? open?.()}
    >
      <div role={cell}>{choice}</div>
      <div role={cell}>
        {use && (
          <IconButton
            icon={isExpanded ? ChevronDown : ChevronRight}
            label="Processes"
            aria-expanded={isExpanded}
            onClick={() => setExpanded(!isExpanded)}
          />
        )}
      </div>
      <div role={cell} className="memory-name">
        {open ? (
          <button className="clipped" onClick={open}>
            {name}
          </button>
        ) : (
          <span className="clipped">{name}</span>
        )}
        {detail && <span className="muted clipped">{detail}</span>}
      </div>
      <div role={cell}>{status}</div>
      <div role={cell} className="figure">
        {use ? formatBytes(use.memoryBytes) : '–'}
      </div>
      <div role={cell} className="figure muted">
        {use ? formatBytes(use.rssBytes) : '–'}
      </div>
      <div role={cell} className="memory-actions">
        {actions}
      </div>
      {isExpanded && use && (
        <div role={cell} className="processes">
          {use.processes.map(({ pid, command, memoryBytes, rssBytes }) => (
            <div key={pid}>
              <code className="clipped" title={command}>
                {command}
              </code>
              <span className="muted">pid {pid}</span>
              <span className="figure">{formatBytes(memoryBytes)}</span>
              <span className="figure muted">{formatBytes(rssBytes)}</span>
            </div>
          ))}
        </div>
      )}
    </div>
  )
}
