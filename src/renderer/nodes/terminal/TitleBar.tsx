import { Maximize2, Minimize2, Pin, Radio, X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { formatBytes } from '../../../shared/memory'
import { LOCAL_HOST, type SessionId } from '../../../shared/session'
import { labelOf } from '../../../shared/session-view'
import { closeNodes } from '../../canvas/edits'
import { startMove } from '../../canvas/gestures'
import { tundra } from '../../state/bridge'
import { outlookText, useMemory } from '../../state/memory'
import { focusNode, useSelection } from '../../state/selection'
import { shortPath, useSession } from '../../state/sessions'
import { IconButton, InlineName } from '../../ui/controls'
import { attempt } from '../../ui/notices'
import { Caption } from './Caption'
import { StatusBadge } from './SessionStatus'

export function toggleMaximized(id: SessionId): void {
  const maximized = useSelection.getState().maximized === id ? null : id
  focusNode(id)
  useSelection.setState({ maximized })
}

/** Says why the terminal is awake and what happens next, to whoever points at its status. */
function Status({ id }: { id: SessionId }): ReactNode {
  const session = useSession(id)
  const [outlook, setOutlook] = useState<string | null>(null)
  const explain = async (): Promise<void> => {
    const [found] = await tundra.sessionMemory.outlooks([id])
    setOutlook(outlookText(session, found))
  }
  return (
    <span
      className="terminal-status"
      tabIndex={0}
      onPointerEnter={() => void explain()}
      onFocus={() => void explain()}
    >
      <StatusBadge session={session} />
      {outlook && (
        <span className="surface tooltip" role="tooltip">
          {outlook}
        </span>
      )}
    </span>
  )
}

export function TitleBar({ id }: { id: SessionId }): ReactNode {
  const session = useSession(id)
  const isEditing = useSelection(({ editing }) => editing === id)
  const isMaximized = useSelection(({ maximized }) => maximized === id)
  const listeners = useSelection(({ broadcast }) => (broadcast.includes(id) ? broadcast.length : 0))
  const bytes = useMemory(({ sizes }) => sizes[id])
  const showsHeat = useSelection((state) => state.showsHeat)
  const rename = (name: string | null): void => {
    useSelection.setState({ editing: null })
    if (name !== null) attempt('The terminal was not renamed', () => tundra.sessions.rename(id, name || null))
  }
  return (
    <div
      className="title-bar"
      onPointerDown={(event) => startMove(event, id)}
      onDoubleClick={({ target, currentTarget }) => target === currentTarget && toggleMaximized(id)}
    >
      {session && session.host !== LOCAL_HOST && <span className="chip clipped">{session.host}</span>}
      {isEditing ? (
        <InlineName label="Terminal name" initial={labelOf(session)} onDone={rename} />
      ) : (
        <span
          className="terminal-name clipped"
          title={session && shortPath(session.cwd)}
          onDoubleClick={() => useSelection.setState({ editing: id })}
        >
          {labelOf(session)}
        </span>
      )}
      {session?.hasOwnName && session.title && (
        <span className="program-title muted clipped">{session.title}</span>
      )}
      {session?.pinned && <Pin className="muted" role="img" aria-label="Pinned" />}
      {session && <Caption session={session} />}
      {listeners > 0 && (
        <span className="chip broadcast-chip">
          <Radio aria-hidden /> Typing to {listeners}
        </span>
      )}
      <span className="title-gap" />
      {showsHeat && bytes !== undefined && <span className="figure">{formatBytes(bytes)}</span>}
      <Status id={id} />
      <IconButton
        icon={isMaximized ? Minimize2 : Maximize2}
        label={isMaximized ? 'Restore terminal' : 'Maximise terminal'}
        onClick={() => toggleMaximized(id)}
      />
      <IconButton
        icon={X}
        label="Close terminal"
        onClick={() => attempt('The terminal was not closed', () => closeNodes([id]))}
      />
    </div>
  )
}
