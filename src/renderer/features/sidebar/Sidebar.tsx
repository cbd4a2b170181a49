import './sidebar.css'
import { Group, PanelLeft } from 'lucide-react'
import { memo, type ReactNode, useCallback, useEffect, useMemo, useRef } from 'react'
import { useShallow } from 'zustand/react/shallow'
import { formatBytes } from '../../../shared/memory'
import { type HostId, LOCAL_HOST, type SessionId } from '../../../shared/session'
import { labelOf } from '../../../shared/session-view'
import { useDetail } from '../../canvas/detail'
import { CommandButton } from '../../canvas/menus'
import { goToNode, goToWorkspace } from '../../canvas/navigate'
import { StatusBadge } from '../../nodes/terminal/SessionStatus'
import { tundra } from '../../state/bridge'
import { captionText, useCaption } from '../../state/captions'
import { shortcutOf, useBindings } from '../../state/commands'
import { useLayout } from '../../state/layout'
import { useMemory } from '../../state/memory'
import { useSelection } from '../../state/selection'
import { hasProcess, statusOf, useSession, useSessions } from '../../state/sessions'
import { useGlobalSettings } from '../../state/settings'
import { usePolled } from '../../ui/use-polled'
import { currentOutline, NUMBERED_TERMINALS } from './commands'

const MEASURE_REMOTE_EVERY_MS = 30_000

async function measureHosts(hosts: HostId[]): Promise<Record<SessionId, number>> {
  const reports = await Promise.all(hosts.map((host) => tundra.sessionMemory.measure({ host })))
  const sessions = reports.flatMap((report) => (report.ok ? report.sessions : []))
  return Object.fromEntries(sessions.map(({ id, memoryBytes }) => [id, memoryBytes]))
}

/** The memory of the terminals on other hosts, which nothing else measures unasked. */
function useRemoteSizes(): Record<SessionId, number> | null {
  const isVisible = useDetail(({ isWindowVisible }) => isWindowVisible)
  const remote = useSessions(
    useShallow(({ byId }) =>
      Object.values(byId).flatMap((session) =>
        isVisible && session.host !== LOCAL_HOST && hasProcess(session) ? session.host : [],
      ),
    ),
  )
  return usePolled(
    useCallback(() => measureHosts([...new Set(remote)]), [remote]),
    MEASURE_REMOTE_EVERY_MS,
  )
}

interface RowProps {
  id: SessionId
  number: number
  isInGroup: boolean
  remoteBytes: number | undefined
}

const TerminalRow = memo(function TerminalRow({ id, number, isInGroup, remoteBytes }: RowProps): ReactNode {
  const row = useRef<HTMLButtonElement>(null)
  const session = useSession(id)
  const caption = useCaption(id)
  const bytes = useMemory(({ sizes }) => sizes[id]) ?? remoteBytes
  const isFocused = useSelection(({ focused }) => focused === id)
  const keys = useBindings((bindings) => shortcutOf(`goToTerminal${number}`, bindings))
  useEffect(() => {
    if (isFocused) row.current?.scrollIntoView({ block: 'nearest' })
  }, [isFocused])
  const detail = [session?.host !== LOCAL_HOST && session?.host, caption.branch].filter(Boolean).join(' · ')
  return (
    <button
      ref={row}
      className="sidebar-terminal"
      aria-current={isFocused || undefined}
      data-in-group={isInGroup || undefined}
      data-urgent={statusOf(session).isUrgent || undefined}
      title={[labelOf(session), captionText(caption), keys].filter(Boolean).join('\n')}
      onClick={() => goToNode(id)}
    >
      <kbd aria-hidden>{number <= NUMBERED_TERMINALS && number}</kbd>
      <span className="sidebar-line">
        <span className="sidebar-name clipped grow">{labelOf(session)}</span>
        {session && hasProcess(session) && bytes !== undefined && (
          <span className="muted figure">{formatBytes(bytes)}</span>
        )}
      </span>
      <span className="sidebar-line">
        <StatusBadge session={session} />
        <span className="muted clipped">{detail}</span>
        {caption.ports.length > 0 && (
          <span className="muted figure">
            :{caption.ports[0]}
            {caption.ports.length > 1 && ` +${caption.ports.length - 1}`}
          </span>
        )}
      </span>
    </button>
  )
})

function TerminalList(): ReactNode {
  const layout = useLayout(useShallow(({ workspaces, nodes }) => ({ workspaces, nodes })))
  const activeId = useLayout((state) => state.activeId)
  const lines = useMemo(() => currentOutline(layout), [layout])
  const remoteSizes = useRemoteSizes()
  return (
    // A click here leaves the keyboard with the terminal.
    <nav className="sidebar" aria-label="Terminals" onMouseDown={(event) => event.preventDefault()}>
      {lines.map((line) =>
        line.kind === 'terminal' ? (
          <TerminalRow key={line.id} {...line} remoteBytes={remoteSizes?.[line.id]} />
        ) : (
          <button
            key={line.id}
            className={`sidebar-${line.kind}`}
            data-open={line.id === activeId || undefined}
            onClick={() => (line.kind === 'group' ? goToNode : goToWorkspace)(line.id)}
          >
            {line.kind === 'group' && <Group aria-hidden />}
            <span className="clipped">{line.name}</span>
          </button>
        ),
      )}
    </nav>
  )
}

/** Every terminal, by workspace and group. While it is hidden, it follows nothing. */
export function Sidebar(): ReactNode {
  return useGlobalSettings(({ showSidebar }) => showSidebar) && <TerminalList />
}

export function SidebarButton(): ReactNode {
  const isShown = useGlobalSettings(({ showSidebar }) => showSidebar)
  return <CommandButton id="sidebar" icon={PanelLeft} aria-pressed={isShown} />
}
