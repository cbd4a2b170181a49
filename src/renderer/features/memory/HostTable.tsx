import { LayoutGrid, Server } from 'lucide-react'
import { type ReactNode, useCallback, useState } from 'react'
import { useShallow } from 'zustand/react/shallow'
import {
  bytesInRam,
  formatBytes,
  type MemoryReport,
  type MemoryUse,
  type SizeSample,
} from '../../../shared/memory'
import type { Outlook } from '../../../shared/reclamation'
import { type HostId, LOCAL_HOST, type SessionId } from '../../../shared/session'
import type { SessionView } from '../../../shared/session-view'
import { OutageBar } from '../../nodes/terminal/SessionStatus'
import { tundra } from '../../state/bridge'
import { useSessions } from '../../state/sessions'
import { IconButton } from '../../ui/controls'
import { attempt } from '../../ui/notices'
import { usePolled } from '../../ui/use-polled'
import { EndButton, MemoryRow, SessionRow } from './rows'

export interface HostTableProps {
  host: HostId
  /** `null` until the first measurement. */
  report: MemoryReport | null
  outlooks: Outlook[]
  histories: Record<SessionId, SizeSample[]>
  chosen: SessionId[]
  choose: (ids: SessionId[]) => void
  open: (session: SessionView) => void
  /** Measures again at once. */
  refresh: () => void
}

function Section({
  title,
  hasCharts = false,
  children,
}: {
  title: string
  hasCharts?: boolean
  children: ReactNode[]
}): ReactNode {
  return (
    children.length > 0 && (
      <>
        <div className="memory-heading" aria-hidden>
          <h3>{title}</h3>
          <span className="chart-heading">{hasCharts && 'Last 10 min'}</span>
          <span title="Its share of the RAM, with what zram holds for it; the footprint on macOS">
            Memory
          </span>
          <span title="Resident set size, which counts shared pages in full">RSS</span>
        </div>
        <div role="table" aria-label={title}>
          {children}
        </div>
      </>
    )
  )
}

/** Every session of one host, largest first. */
export function HostTable({
  host,
  report,
  outlooks,
  histories,
  chosen,
  choose,
  open,
  refresh,
}: HostTableProps): ReactNode {
  const byId = useSessions((state) => state.byId)
  const where = host === LOCAL_HOST ? '' : ` on ${host}`
  if (!report) return <p className="panel-message muted">Measuring{where}…</p>
  if (!report.ok)
    return (
      <p className="panel-message problem">
        Could not measure{where}: {report.reason}
      </p>
    )

  const uses = new Map(report.sessions.map((use) => [use.id, use]))
  const memoryOf = ({ id, state }: SessionView): MemoryUse | undefined =>
    state === 'asleep' ? undefined : uses.get(id)
  const sizeOf = (session: SessionView): number => {
    const use = memoryOf(session)
    return use ? bytesInRam(use) : -1
  }
  const sessions = Object.values(byId)
    .filter((session) => session.host === host && (session.state !== 'exited' || uses.has(session.id)))
    .sort((a, b) => sizeOf(b) - sizeOf(a))
  const adopt = (name: string) => (): void =>
    attempt('It was not put on the canvas', async () => open(await tundra.sessions.adopt(host, name)))

  return (
    <>
      <Section title={`Sessions${where}`} hasCharts>
        {sessions.map((session) => (
          <SessionRow
            key={session.id}
            session={session}
            use={memoryOf(session)}
            outlook={outlooks.find(({ id }) => id === session.id)}
            history={histories[session.id]}
            isChosen={chosen.includes(session.id)}
            toggleChosen={() =>
              choose(
                chosen.includes(session.id)
                  ? chosen.filter((id) => id !== session.id)
                  : [...chosen, session.id],
              )
            }
            refresh={refresh}
            open={() => open(session)}
          />
        ))}
      </Section>
      {sessions.length === 0 && <p className="panel-message muted">No sessions{where}.</p>}
      <Section title={`Not on a canvas${where}`}>
        {report.orphans.map(({ id, name, ...use }) => (
          <MemoryRow
            key={id}
            name={name}
            use={use}
            detail="An orphan: Tundra has no record of it"
            actions={
              <>
                <IconButton icon={LayoutGrid} label="Put on canvas" onClick={adopt(id)} />
                <EndButton
                  name={name}
                  use={use}
                  end={() => tundra.sessionMemory.kill(id, host).finally(refresh)}
                />
              </>
            }
          />
        ))}
      </Section>
      <Section title={`Your own tmux${where}`}>
        {report.userTmux.map(({ id, name, ...use }) => (
          <MemoryRow
            key={id}
            name={name}
            use={use}
            detail="Never ended unless you ask"
            actions={
              <EndButton
                name={name}
                use={use}
                end={() => tundra.sessionMemory.killUserTmux(id, host).finally(refresh)}
              />
            }
          />
        ))}
      </Section>
    </>
  )
}

/** A remote host is measured less often than this machine, because each measurement takes many round trips. */
const REMOTE_REFRESH_MS = 5000

type Shared = Omit<HostTableProps, 'host' | 'report' | 'refresh'>

function HostSection({ host, ...shared }: Shared & { host: HostId }): ReactNode {
  const [round, setRound] = useState(0)
  const sessions = useSessions(
    useShallow(({ byId }) => Object.values(byId).filter((one) => one.host === host)),
  )
  const outage = sessions.find((session) => session.outage)?.outage
  const pids = sessions
    .map(({ pid, state }) => (state === 'exited' || state === 'unknown' ? state : pid))
    .join()
  const measure = useCallback(() => tundra.sessionMemory.measure({ host }), [host])
  const report = usePolled(measure, REMOTE_REFRESH_MS, `${round} ${pids}`)
  const memory = !outage && report?.ok && report.host
  return (
    <section className="remote-memory" aria-label={host}>
      <header>
        <Server className="muted" aria-hidden />
        <h3 className="clipped">{host}</h3>
        <span className="muted figure">
          {outage && 'Memory unknown'}
          {memory && `${formatBytes(memory.availableBytes)} of ${formatBytes(memory.totalBytes)} available`}
        </span>
      </header>
      {outage ? (
        <OutageBar host={host} outage={outage} />
      ) : (
        <HostTable host={host} report={report} refresh={() => setRound(round + 1)} {...shared} />
      )}
    </section>
  )
}

/** A section for each remote host in use. They are measured only while this is shown. */
export function RemoteMemory(shared: Shared): ReactNode {
  const hosts = useSessions(
    useShallow(({ byId }) => {
      const inUse = Object.values(byId).filter(({ state, outage }) => state !== 'exited' || !outage)
      return [...new Set(inUse.map(({ host }) => host))].filter((host) => host !== LOCAL_HOST).sort()
    }),
  )
  return hosts.map((host) => <HostSection key={host} host={host} {...shared} />)
}
