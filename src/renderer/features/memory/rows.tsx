import {
  ChevronDown,
  ChevronRight,
  LayoutGrid,
  Moon,
  MoonStar,
  Pause,
  Pin,
  PinOff,
  Play,
  Power,
  Sun,
  TrendingUp,
  X,
} from 'lucide-react'
import { type ReactNode, useState } from 'react'
import {
  bytesInRam,
  formatBytes,
  type MemoryUse,
  type ProcessMemory,
  type SizeSample,
} from '../../../shared/memory'
import type { Outlook } from '../../../shared/reclamation'
import type { SessionView } from '../../../shared/session-view'
import { StatusBadge } from '../../nodes/terminal/SessionStatus'
import { tundra } from '../../state/bridge'
import { useLayout } from '../../state/layout'
import { outlookText } from '../../state/memory'
import {
  canHibernate,
  hibernateAgents,
  pauseSessions,
  resumeSessions,
  sleepSessions,
  togglePins,
  wakeSessions,
} from '../../state/session-actions'
import { canPause, canWake, hasProcess } from '../../state/sessions'
import { IconButton } from '../../ui/controls'
import { attempt } from '../../ui/notices'
import { confirm } from '../../ui/questions'
import { KeepRunningButton } from '../on-demand/PanelParts'
import { SizeChart } from './SizeChart'

/** Where there is swap, the kernel has put a little of most programs there. */
const LEAST_SHOWN_SAVING = 8 * 2 ** 20

interface MemoryRowProps {
  name: string
  /** The memory that it uses. A session that has no process has none. */
  use?: MemoryUse
  choice?: ReactNode
  status?: ReactNode
  history?: SizeSample[]
  detail?: ReactNode
  actions?: ReactNode
  /** What stands at the end of each process's line. */
  processActions?: (process: ProcessMemory) => ReactNode
  /** Is called when the row is clicked. */
  open?: () => void
  /** False for the app's own line, which is no row of a table. */
  isSession?: boolean
}

export function MemoryRow({
  name,
  use,
  choice,
  status,
  history,
  detail,
  actions,
  processActions,
  open,
  isSession = true,
}: MemoryRowProps): ReactNode {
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
      <div role={cell}>{history && <SizeChart samples={history} />}</div>
      <div role={cell} className="figure">
        {use ? formatBytes(bytesInRam(use)) : '–'}
      </div>
      <div role={cell} className="figure muted">
        {use ? formatBytes(use.rssBytes) : '–'}
      </div>
      <div role={cell} className="memory-actions">
        {actions}
      </div>
      {isExpanded && use && (
        <div role={cell} className="processes">
          {use.processes.map((process) => (
            <div key={process.pid}>
              <code className="clipped" title={process.command}>
                {process.command}
              </code>
              <span className="muted">pid {process.pid}</span>
              <span className="figure">{formatBytes(bytesInRam(process))}</span>
              <span className="figure muted">{formatBytes(process.rssBytes)}</span>
              {processActions?.(process)}
            </div>
          ))}
        </div>
      )}
    </div>
  )
}

export function EndButton({
  name,
  use,
  end,
}: {
  name: string
  use?: MemoryUse
  end: () => Promise<unknown>
}): ReactNode {
  const askThenEnd = async (): Promise<void> => {
    const detail = use
      ? `This ends all its processes, which hold ${formatBytes(bytesInRam(use))}:`
      : 'It has no process. It will be marked as finished.'
    const items = use?.processes.map(({ command }) => command)
    if (await confirm({ title: `End “${name}”?`, detail, items, action: 'End session' })) await end()
  }
  return (
    <IconButton
      icon={Power}
      label="End session"
      data-danger
      onClick={() => attempt('The session was not ended', askThenEnd)}
    />
  )
}

function EndProcessButton({
  session,
  process,
  refresh,
}: Pick<SessionRowProps, 'session' | 'refresh'> & { process: ProcessMemory }): ReactNode {
  const { pid, command } = process
  const askThenEnd = async (): Promise<void> => {
    const detail =
      pid === session.pid
        ? `This is what “${session.name}” runs, so the session ends with it, and all its other processes too.`
        : `It holds ${formatBytes(bytesInRam(process))}. Tundra ends nothing else in “${session.name}”.`
    if (await confirm({ title: `End process ${pid}?`, detail, items: [command], action: 'End process' }))
      await tundra.sessionMemory.endProcess(session.id, pid).finally(refresh)
  }
  return (
    pid !== session.wrapperPid && (
      <IconButton
        icon={X}
        label={`End process ${pid}`}
        data-danger
        onClick={() => attempt('The process was not ended', askThenEnd)}
      />
    )
  )
}

interface SessionRowProps {
  session: SessionView
  use?: MemoryUse
  outlook?: Outlook
  history?: SizeSample[]
  isChosen: boolean
  toggleChosen: () => void
  /** Measures again at once. */
  refresh: () => void
  open: () => void
}

export function SessionRow({
  session,
  use,
  outlook,
  history,
  isChosen,
  toggleChosen,
  refresh,
  open,
}: SessionRowProps): ReactNode {
  const { id, name, pinned, paused, memoryLimitMiB } = session
  const isShown = useLayout(({ nodes }) => id in nodes)
  const growth = !paused && outlook?.growthBytesPerMinute
  const detail = (
    <>
      {growth && (
        <span className="growth">
          <TrendingUp aria-hidden /> Growing by {formatBytes(growth)} a minute.{' '}
        </span>
      )}
      {!isShown && 'Not on a canvas. '}
      {use && use.savedBytes >= LEAST_SHOWN_SAVING && `${formatBytes(use.savedBytes)} paged out. `}
      {memoryLimitMiB !== null && !paused && `Limit ${formatBytes(memoryLimitMiB * 2 ** 20)}. `}
      {outlookText(session, outlook)}
    </>
  )
  const actions = (
    <>
      {!isShown && <IconButton icon={LayoutGrid} label="Put on canvas" onClick={open} />}
      <KeepRunningButton session={session} />
      {canPause(session) && (
        <IconButton
          icon={Pause}
          label="Pause"
          onClick={() => attempt('It was not paused', () => pauseSessions([id]))}
        />
      )}
      {paused && (
        <IconButton
          icon={Play}
          label="Resume"
          onClick={() => attempt('It was not resumed', () => resumeSessions([id]))}
        />
      )}
      {canHibernate(session) && (
        <IconButton
          icon={MoonStar}
          label="Hibernate"
          onClick={() => attempt('It was not hibernated', () => hibernateAgents([id]))}
        />
      )}
      {hasProcess(session) && !canHibernate(session) && (
        <IconButton
          icon={Moon}
          label="Sleep"
          onClick={() => attempt('It was not put to sleep', () => sleepSessions([id]))}
        />
      )}
      {canWake(session) && (
        <IconButton
          icon={Sun}
          label="Wake"
          onClick={() => attempt('It was not woken', () => wakeSessions([id]))}
        />
      )}
      <IconButton
        icon={pinned ? PinOff : Pin}
        label={pinned ? 'Unpin' : 'Pin'}
        onClick={() => attempt('The pin was not changed', () => togglePins([id]))}
      />
      <EndButton name={name} use={use} end={() => tundra.sessionMemory.kill(id, session.host)} />
    </>
  )
  const choice = (
    <input type="checkbox" aria-label={`Select ${name}`} checked={isChosen} onChange={toggleChosen} />
  )
  return (
    <MemoryRow
      name={name}
      use={use}
      choice={choice}
      status={<StatusBadge session={session} />}
      history={use && history}
      detail={detail}
      actions={actions}
      processActions={(process) => <EndProcessButton session={session} process={process} refresh={refresh} />}
      open={open}
    />
  )
}
