import { Tabs } from 'radix-ui'
import { type ReactNode, useState } from 'react'
import { bytesInRam, formatBytes, type MeasuredMemory } from '../../../shared/memory'
import { LOCAL_HOST, type SessionId } from '../../../shared/session'
import type { SessionView } from '../../../shared/session-view'
import { showSession } from '../../nodes/terminal/lifecycle'
import { tundra } from '../../state/bridge'
import { ACTION_WORDS } from '../../state/memory'
import {
  pauseSessions,
  resumeSessions,
  sleepSessions,
  togglePins,
  wakeSessions,
} from '../../state/session-actions'
import { useSessions } from '../../state/sessions'
import { attempt, showNotice } from '../../ui/notices'
import { Dialog, type OverlayProps } from '../../ui/overlays'
import { confirm } from '../../ui/questions'
import { usePolled } from '../../ui/use-polled'
import { OnDemandSuggestions } from '../on-demand/PanelParts'
import { HostTable, RemoteMemory } from './HostTable'
import { LedgerList } from './LedgerList'
import { measureLocally } from './measuring'
import { MemoryRow } from './rows'

const REFRESH_MS = 2500
const readOutlooks = (): ReturnType<typeof tundra.sessionMemory.outlooks> => tundra.sessionMemory.outlooks()

function UsageBar({ report: { host, app, sessions, orphans } }: { report: MeasuredMemory }): ReactNode {
  const inSessions = [...sessions, ...orphans].reduce((sum, use) => sum + bytesInRam(use), 0)
  const parts = [
    { name: 'Tundra', bytes: bytesInRam(app) },
    { name: 'Sessions', bytes: inSessions },
    {
      name: 'Everything else',
      bytes: Math.max(0, host.totalBytes - host.availableBytes - bytesInRam(app) - inSessions),
    },
    { name: 'Available', bytes: host.availableBytes },
  ]
  return (
    <div className="usage">
      <div className="usage-bar" aria-hidden>
        {parts.map(({ name, bytes }, part) => (
          <span key={name} data-part={part} style={{ flexGrow: bytes / host.totalBytes }} />
        ))}
      </div>
      <ul>
        {parts.map(({ name, bytes }, part) => (
          <li key={name}>
            <span data-part={part} />
            <span className="muted">{name}</span> <span className="figure">{formatBytes(bytes)}</span>
          </li>
        ))}
      </ul>
    </div>
  )
}

/** Previews the steps that are safe now, and takes them if the user agrees. */
export async function freeMemoryNow(): Promise<void> {
  const steps = await tundra.sessionMemory.planFreeing()
  if (steps.length === 0) {
    return showNotice({
      tone: 'info',
      title: 'Nothing can be freed safely',
      detail: 'Every session is on screen, at work or already asleep.',
    })
  }
  const isAgreed = await confirm({
    title: `Free about ${formatBytes(steps.reduce((sum, { gainBytes }) => sum + gainBytes, 0))}?`,
    detail: 'No live work is ended, and every terminal comes back as it was.',
    items: steps.map(
      ({ action, name, gainBytes }) => `${ACTION_WORDS[action].plan} ${name} (${formatBytes(gainBytes)})`,
    ),
    action: 'Free memory',
    isSafe: true,
  })
  if (!isAgreed) return
  const freed = await tundra.sessionMemory.free(steps.map(({ id }) => id))
  showNotice({ tone: 'info', title: `Freed ${formatBytes(freed)}` })
}

function ChosenActions({ ids }: { ids: SessionId[] }): ReactNode {
  const arePinned = useSessions(({ byId }) => ids.every((id) => byId[id]?.pinned))
  const arePaused = useSessions(({ byId }) => ids.every((id) => byId[id]?.paused))
  const actions = {
    ...(arePaused ? { Resume: resumeSessions } : { Pause: pauseSessions }),
    Sleep: sleepSessions,
    Wake: wakeSessions,
    [arePinned ? 'Unpin' : 'Pin']: togglePins,
  }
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

export function MemoryPanel({
  close,
  tab = 'sessions',
}: OverlayProps & { tab?: 'sessions' | 'ledger' }): ReactNode {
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
  const histories = usePolled(tundra.sessionMemory.history, REFRESH_MS, `${pids} ${report === null}`) ?? {}
  const open = (session: SessionView): void => {
    close()
    showSession(session)
  }
  const shared = { outlooks, histories, chosen, choose, open }
  const freeButton = (
    <button className="button" onClick={() => attempt('Memory was not freed', freeMemoryNow)}>
      Free memory now
    </button>
  )

  return (
    <Dialog title="Session memory" isPanel className="memory-panel" header={freeButton} close={close}>
      {report?.ok && <UsageBar report={report} />}
      <Tabs.Root defaultValue={tab} className="panel-tabs">
        <div className="tab-bar">
          <Tabs.List aria-label="Memory">
            <Tabs.Trigger value="sessions">Sessions</Tabs.Trigger>
            <Tabs.Trigger value="ledger">Ledger</Tabs.Trigger>
          </Tabs.List>
          {chosen.length > 0 && <ChosenActions ids={chosen} />}
        </div>
        <Tabs.Content value="sessions">
          <OnDemandSuggestions />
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
          {report?.ok && report.pagingProblem && (
            <p className="paging-note muted">
              Quiet programs cannot be paged out here. {report.pagingProblem}
            </p>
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
