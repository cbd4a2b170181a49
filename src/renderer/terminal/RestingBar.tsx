import { type ReactNode, useEffect, useState } from 'react'
import type { SessionView } from '../../shared/session-view'
import { tundra } from '../bridge'
import { focusTerminal } from '../canvas/view-store'
import { attempt } from '../ui/notices'

/** What can be done with a terminal that is asleep or has finished. No command ever runs again unasked. */
export function RestingBar({ session: { id, state, runsShell } }: { session: SessionView }): ReactNode {
  const [command, setCommand] = useState<string | null>(null)
  useEffect(() => {
    tundra.sessions.interruptedCommand(id).then(setCommand, () => setCommand(null))
  }, [id, state])

  const button = (label: string, work: () => Promise<void>): ReactNode => (
    <button
      className="button"
      onClick={() => {
        focusTerminal(id)
        attempt(`${label} failed`, work)
      }}
    >
      {label}
    </button>
  )
  const isFinished = state === 'exited'
  return (
    <div className="resting-bar surface">
      {command ? (
        <code className="clipped">{command}</code>
      ) : (
        <span className="muted">{isFinished ? 'The shell has ended' : 'Type to wake'}</span>
      )}
      {(command || isFinished) &&
        button(command || !runsShell ? 'Start again' : 'New shell', () =>
          tundra.sessions.startAgain(id, null),
        )}
      {!isFinished && button('Wake', () => tundra.sessions.wake(id))}
    </div>
  )
}
