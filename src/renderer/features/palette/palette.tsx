import { textOf } from '../../../shared/node-formats'
import type { SessionId } from '../../../shared/session'
import { labelOf, type SessionView } from '../../../shared/session-view'
import { Shortcut } from '../../canvas/menus'
import { goToNode, goToWorkspace } from '../../canvas/navigate'
import { kindOf } from '../../canvas/node-kind'
import { openPort } from '../../nodes/terminal/Caption'
import { showSession } from '../../nodes/terminal/lifecycle'
import { StatusBadge } from '../../nodes/terminal/SessionStatus'
import { tundra } from '../../state/bridge'
import { captionOf, captionText, readCaptions } from '../../state/captions'
import { allCommands, applies, runCommand } from '../../state/commands'
import { nodeOf, useLayout } from '../../state/layout'
import { isBrowser } from '../../state/link'
import { useSelection } from '../../state/selection'
import { shortPath, statusOf, useSessions } from '../../state/sessions'
import { type Choice, pick } from '../../ui/pick'
import { otherWorkspaces } from '../workspaces/actions'

type Entry = Choice<() => void>

/**
 * The sessions, most recently used first, with the focused one last. Focus raises a node, so `z` gives the
 * order of use.
 */
function recentFirst(): SessionView[] {
  const { activeId } = useLayout.getState()
  const rank = ({ id }: SessionView): number =>
    id === useSelection.getState().focused ? 1 : nodeOf(id)?.workspace === activeId ? 0 : 2
  return Object.values(useSessions.getState().byId)
    .filter(({ id, state }) => nodeOf(id) || state !== 'exited')
    .sort((a, b) => rank(a) - rank(b) || (nodeOf(b.id)?.z ?? 0) - (nodeOf(a.id)?.z ?? 0))
}

function otherWorkspaceOf(id: string): string | undefined {
  const { workspaces, activeId } = useLayout.getState()
  const workspace = nodeOf(id)?.workspace ?? activeId
  return workspace === activeId ? undefined : workspaces[workspace]?.name
}

function terminal(session: SessionView, lastCommand?: string): Entry {
  const folder = shortPath(session.cwd)
  return {
    value: () => showSession(session),
    group: 'Terminals',
    title: labelOf(session),
    detail: [
      session.hasOwnName && session.title,
      !labelOf(session).endsWith(` · ${folder}`) && folder,
      captionText(captionOf(session.id)),
      otherWorkspaceOf(session.id),
      lastCommand,
    ]
      .filter(Boolean)
      .join(' · '),
    keywords: `${session.name} ${session.program} ${session.cwd} ${session.state} ${statusOf(session).word} ${session.host}`,
    hint: <StatusBadge session={session} />,
  }
}

function portsOf(session: SessionView): Entry[] {
  const ports = new Set([...captionOf(session.id).ports, ...(session.onDemand?.ports ?? [])])
  return [...(isBrowser() ? [] : ports)].map((port) => ({
    value: () => openPort(session.id, port),
    group: 'Ports',
    title: 'Open in the browser',
    detail: `:${port} · ${labelOf(session)}`,
    keywords: 'port localhost',
  }))
}

function nodesByText(): Entry[] {
  return Object.values(useLayout.getState().nodes).flatMap((node) => {
    const group = kindOf(node).paletteHeading
    const text = textOf(node).trim()
    const title = text.split('\n', 1)[0]
    if (!group || !title) return []
    return { value: () => goToNode(node.id), group, title, detail: otherWorkspaceOf(node.id), keywords: text }
  })
}

export async function showPalette(): Promise<void> {
  const commands = allCommands()
    .filter((command) => command.id !== 'palette' && applies(command))
    .map(({ id, title, keywords }): Entry => ({
      value: () => runCommand(id),
      group: 'Commands',
      title,
      keywords,
      hint: <Shortcut id={id} />,
    }))
  const workspaces = otherWorkspaces().map(({ id, name }): Entry => ({
    value: () => goToWorkspace(id),
    group: 'Workspaces',
    title: name,
  }))
  const sessions = recentFirst()
  const others = [...workspaces, ...commands, ...nodesByText()]
  const choicesWith = (typed: Record<SessionId, string>): Entry[] => [
    ...sessions.map((session) => terminal(session, typed[session.id])),
    ...others,
    ...sessions.flatMap(portsOf),
  ]
  const lastCommands = tundra.output.lastCommands()
  const run = await pick({
    title: 'Command palette',
    placeholder: 'Go to a terminal, or run a command…',
    choices: choicesWith({}),
    detailed: [lastCommands, ...readCaptions(sessions)].map((reading) =>
      Promise.all([lastCommands, reading]).then(([typed]) => choicesWith(typed)),
    ),
  })
  run?.()
}
