import { type ReactNode, useState } from 'react'
import { type HostId, LOCAL_HOST, type Outage } from '../../../shared/session'
import type { SessionView } from '../../../shared/session-view'
import { tundra } from '../../state/bridge'
import { focusNode } from '../../state/selection'
import { ICONS, statusOf } from '../../state/sessions'
import { attempt } from '../../ui/notices'

export function StatusBadge({
  session,
  iconOnly = false,
}: {
  session: SessionView | undefined
  iconOnly?: boolean
}): ReactNode {
  const { tone, icon, word } = statusOf(session)
  return (
    <span className="status" data-tone={tone}>
      <svg viewBox="0 0 16 16" aria-hidden>
        <path d={ICONS[icon]} />
      </svg>
      <span className={iconOnly ? 'for-screen-readers' : undefined}>{word}</span>
    </span>
  )
}

/** Says why a session cannot be reached, and offers to connect to a remote host now. */
export function OutageBar({ host, outage }: { host: HostId; outage: Outage }): ReactNode {
  const [isConnecting, setConnecting] = useState(false)
  const connect = (): void => {
    setConnecting(true)
    // The error is ignored here, because the session's outage will show it.
    void Promise.allSettled([tundra.remote.connect(host)]).then(() => setConnecting(false))
  }
  // A local outage is a tmux server that no installed tmux can attach to, which trying again does not change.
  const isLocal = host === LOCAL_HOST
  const remoteTitle = outage.isRetrying ? `Reconnecting to ${host}…` : `Not connected to ${host}`
  return (
    <div className="outage-bar surface" data-retrying={outage.isRetrying}>
      <div>
        <strong title={outage.problem ?? undefined}>
          {isLocal ? 'Tundra cannot attach to this terminal' : remoteTitle}
        </strong>
        {outage.problem && <p className="muted">{outage.problem}</p>}
      </div>
      {!isLocal && (
        <button className="button" disabled={isConnecting} onClick={connect}>
          {outage.isRetrying ? 'Try now' : 'Connect'}
        </button>
      )}
    </div>
  )
}

/** Says that a terminal is paused, and why. */
export function PauseBar({
  session: { id, host, pausedBy, pauseReason },
}: {
  session: SessionView
}): ReactNode {
  const resume = (): void => {
    focusNode(id)
    attempt('It was not resumed', () => tundra.sessions.resume(id))
  }
  const end = (): void => attempt('It was not ended', () => tundra.sessionMemory.kill(id, host))
  return (
    <div className="pause-bar" role="status">
      <div>
        <strong>{pausedBy === 'user' ? 'Paused' : `Paused because ${pauseReason}`}</strong>
        <p className="muted">What you type is held. Ctrl-C resumes and interrupts it.</p>
      </div>
      <button className="button" onClick={resume}>
        Resume
      </button>
      {pausedBy !== 'user' && (
        <button className="button" onClick={end}>
          End
        </button>
      )}
    </div>
  )
}
