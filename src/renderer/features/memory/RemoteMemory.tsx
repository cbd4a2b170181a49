import { Server } from 'lucide-react'
import { type ReactNode, useCallback, useState } from 'react'
import { useShallow } from 'zustand/react/shallow'
import { formatBytes } from '../../../shared/memory'
import { type HostId, LOCAL_HOST } from '../../../shared/session'
import { OutageBar } from '../../nodes/terminal/OutageBar'
import { tundra } from '../../state/bridge'
import { useSessions } from '../../state/sessions'
import { usePolled } from '../../ui/use-polled'
import { HostTable, type HostTableProps } from './HostTable'

/** Slower than for this machine: each measurement is many trips over the link. */
const REFRESH_MS = 5000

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
  const report = usePolled(measure, REFRESH_MS, `${round} ${pids}`)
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
