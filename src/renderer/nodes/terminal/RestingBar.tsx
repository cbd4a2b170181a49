import { type ReactNode, useEffect, useState } from 'react'
import type { SessionView } from '../../../shared/session-view'
import { tundra } from '../../state/bridge'
import { focusNode } from '../../state/selection'
import { attempt } from '../../ui/notices'

/** What can be done with a terminal that is asleep or has finished. No command ever runs again unasked. */
export function RestingBar({
  session: { id, state, runsShell, agent, resumeFailed },
}: {
  session: SessionView
}): ReactNode {
  const [command, setCommand] = useState<string | null>(null)
  useEffect(() => {
    tundra.sessions.interruptedCommand(id).then(setCommand, () => setCommand(null))
  }, [id, state])

  const button = (label: string, work: () => Promise<void>): ReactNode => (
    <button
      className="button"
      onClick={() => {
        focusNode(id)
        attempt(`${label} failed`, work)
      }}
    >
      {label}
    </button>
  )
  const isFinished = state === 'exited'
  const hint = isFinished ? 'The shell has ended' : agent ? 'Type to resume' : 'Type to wake'
  return (
    <div className="resting-bar surface">
      {command ? (
        <code className="clipped">{command}</code>
      ) : (
        <span className="muted">{resumeFailed ? 'It did not resume' : hint}</span>
      )}
      {(command || isFinished) &&
        button(command || !runsShell ? 'Start again' : 'New shell', () =>
          tundra.sessions.startAgain(id, null),
        )}
      {!isFinished && agent && button('Use shell', () => tundra.agents.useShell(id))}
      {!isFinished && button(resumeFailed ? 'Try again' : 'Wake', () => tundra.sessions.wake(id))}
    </div>
  )
}
