import { type ReactNode, useState } from 'react'
import type { HostId, Outage } from '../../shared/session'
import { tundra } from '../bridge'

/** Why a host is away, and a way to try it now. */
export function OutageBar({ host, outage }: { host: HostId; outage: Outage }): ReactNode {
  const [isConnecting, setConnecting] = useState(false)
  const connect = (): void => {
    setConnecting(true)
    // A failure comes back as the outage's problem.
    void Promise.allSettled([tundra.remote.connect(host)]).then(() => setConnecting(false))
  }
  return (
    <div className="outage-bar surface" data-retrying={outage.isRetrying}>
      <div>
        <strong title={outage.problem ?? undefined}>
          {outage.isRetrying ? `Reconnecting to ${host}…` : `Not connected to ${host}`}
        </strong>
        {outage.problem && <p className="muted">{outage.problem}</p>}
      </div>
      <button className="button" disabled={isConnecting} onClick={connect}>
        {outage.isRetrying ? 'Try now' : 'Connect'}
      </button>
    </div>
  )
}
