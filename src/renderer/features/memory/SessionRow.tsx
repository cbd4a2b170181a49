import { LayoutGrid, Moon, MoonStar, Pin, PinOff, Sun, TrendingUp } from 'lucide-react'
import type { ReactNode } from 'react'
import { formatBytes, type MemoryUse } from '../../../shared/memory'
import type { Outlook } from '../../../shared/reclamation'
import type { SessionView } from '../../../shared/session-view'
import { StatusBadge } from '../../nodes/terminal/StatusBadge'
import { tundra } from '../../state/bridge'
import { useLayout } from '../../state/layout'
import { outlookText } from '../../state/memory'
import {
  canHibernate,
  hibernateAgents,
  sleepSessions,
  togglePins,
  wakeSessions,
} from '../../state/session-actions'
import { hasProcess, isResting } from '../../state/sessions'
import { IconButton } from '../../ui/IconButton'
import { attempt } from '../../ui/notices'
import { EndButton } from './EndButton'
import { MemoryRow } from './MemoryRow'

interface Props {
  session: SessionView
  use?: MemoryUse
  outlook?: Outlook
  isChosen: boolean
  toggleChosen: () => void
  open: () => void
}

export function SessionRow({ session, use, outlook, isChosen, toggleChosen, open }: Props): ReactNode {
  const { id, name, pinned } = session
  const isShown = useLayout(({ nodes }) => id in nodes)
  const growth = outlook?.growthBytesPerMinute
  const detail = (
    <>
      {growth && (
        <span className="growth">
          <TrendingUp aria-hidden /> Growing by {formatBytes(growth)} a minute.{' '}
        </span>
      )}
      {!isShown && 'Not on a canvas. '}
      {outlookText(session, outlook)}
    </>
  )
  const actions = (
    <>
      {!isShown && <IconButton icon={LayoutGrid} label="Put on canvas" onClick={open} />}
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
      {isResting(session) && (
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
      <EndButton name={name} use={use} end={() => tundra.sessionMemory.kill(id)} />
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
      detail={detail}
      actions={actions}
      open={open}
    />
  )
}
