import { switchWorkspace } from '../canvas/navigate'
import { shortPath, useSessions } from '../sessions/session-store'
import { statusOf } from '../sessions/status'
import { StatusBadge } from '../sessions/StatusBadge'
import { type Choice, pick } from '../ui/pick'
import { nodeOf, useLayout } from '../workspace/layout-store'
import { showSession } from '../workspace/new-nodes'
import { otherWorkspaces } from '../workspace/workspace-actions'
import { Shortcut } from './CommandButton'
import { allCommands, applies, runCommand } from './registry'

type Entry = Choice<() => void>

function terminals(): Entry[] {
  const { workspaces, activeId } = useLayout.getState()
  const sessions = Object.values(useSessions.getState().byId).filter(
    ({ id, state }) => nodeOf(id) || state !== 'exited',
  )
  return sessions.map((session) => {
    const workspace = nodeOf(session.id)?.workspace ?? activeId
    return {
      value: () => showSession(session),
      group: 'Terminals',
      title: session.name,
      detail: [shortPath(session.cwd), workspace !== activeId && workspaces[workspace]?.name]
        .filter(Boolean)
        .join(' · '),
      keywords: `${session.program} ${session.cwd} ${session.state} ${statusOf(session).word} ${session.host}`,
      hint: <StatusBadge session={session} />,
    }
  })
}

export async function showPalette(): Promise<void> {
  const commands = allCommands()
    .filter((command) => command.id !== 'palette' && applies(command))
    .map(({ id, title }): Entry => ({
      value: () => runCommand(id),
      group: 'Commands',
      title,
      hint: <Shortcut id={id} />,
    }))
  const workspaces = otherWorkspaces().map(({ id, name }): Entry => ({
    value: () => switchWorkspace(id),
    group: 'Workspaces',
    title: name,
  }))
  const choices = [...terminals(), ...workspaces, ...commands]
  const run = await pick({
    title: 'Command palette',
    placeholder: 'Go to a terminal, or run a command…',
    choices,
  })
  run?.()
}
