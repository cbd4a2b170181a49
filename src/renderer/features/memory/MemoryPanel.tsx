import { Tabs } from 'radix-ui'
import { type ReactNode, useState } from 'react'
import { LOCAL_HOST, type SessionId } from '../../../shared/session'
import type { SessionView } from '../../../shared/session-view'
import { showSession } from '../../nodes/terminal/lifecycle'
import { tundra } from '../../state/bridge'
import { sleepSessions, togglePins, wakeSessions } from '../../state/session-actions'
import { useSessions } from '../../state/sessions'
import { Dialog } from '../../ui/Dialog'
import { attempt } from '../../ui/notices'
import type { OverlayProps } from '../../ui/overlays'
import { usePolled } from '../../ui/use-polled'
import { freeMemoryNow } from './free-now'
import { HostTable } from './HostTable'
import { LedgerList } from './LedgerList'
import { measureLocally } from './memory-store'
import { MemoryRow } from './MemoryRow'
import { RemoteMemory } from './RemoteMemory'
import { UsageBar } from './UsageBar'

const REFRESH_MS = 2500
const readOutlooks = (): ReturnType<typeof tundra.sessionMemory.outlooks> => tundra.sessionMemory.outlooks()

function ChosenActions({ ids }: { ids: SessionId[] }): ReactNode {
  const arePinned = useSessions(({ byId }) => ids.every((id) => byId[id]?.pinned))
  const actions = { Sleep: sleepSessions, Wake: wakeSessions, [arePinned ? 'Unpin' : 'Pin']: togglePins }
  return (
    <div className="chosen-actions" role="toolbar" aria-label="Selected sessions">
      <span className="muted">{ids.length} selected</span>
      {Object.entries(actions).map(([label, act]) => (
        <button key={label} className="button" onClick={() => attempt(`${label} failed`, () => act(ids))}>
          {label}
        </button>
      ))}
    </div>
  )
}

export function MemoryPanel({ close }: OverlayProps): ReactNode {
  const [chosen, choose] = useState<SessionId[]>([])
  const [round, setRound] = useState(0)
  // A session that starts, sleeps or ends is measured at once.
  const pids = useSessions(({ byId }) =>
    Object.values(byId)
      .map(({ pid, state }) => (state === 'exited' ? '' : pid))
      .join(),
  )
  const report = usePolled(measureLocally, REFRESH_MS, `${round} ${pids}`)
  const outlooks = usePolled(readOutlooks, REFRESH_MS, pids) ?? []
  const open = (session: SessionView): void => {
    close()
    showSession(session)
  }
  const shared = { outlooks, chosen, choose, open }
  const freeButton = (
    <button className="button" onClick={() => attempt('Memory was not freed', freeMemoryNow)}>
      Free memory now
    </button>
  )

  return (
    <Dialog title="Session memory" isPanel className="memory-panel" header={freeButton} close={close}>
      {report?.ok && <UsageBar report={report} />}
      <Tabs.Root defaultValue="sessions" className="panel-tabs">
        <div className="tab-bar">
          <Tabs.List aria-label="Memory">
            <Tabs.Trigger value="sessions">Sessions</Tabs.Trigger>
            <Tabs.Trigger value="ledger">Ledger</Tabs.Trigger>
          </Tabs.List>
          {chosen.length > 0 && <ChosenActions ids={chosen} />}
        </div>
        <Tabs.Content value="sessions">
          <HostTable host={LOCAL_HOST} report={report} refresh={() => setRound(round + 1)} {...shared} />
          {report?.ok && (
            <div role="group" aria-label="The app" className="app-use">
              <MemoryRow
                isSession={false}
                name="Tundra itself"
                use={report.app}
                detail="The app, its tmux server and the log writers"
              />
            </div>
          )}
          <RemoteMemory {...shared} />
        </Tabs.Content>
        <Tabs.Content value="ledger">
          <LedgerList />
        </Tabs.Content>
      </Tabs.Root>
    </Dialog>
  )
}
