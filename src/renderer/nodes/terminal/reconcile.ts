import { isRecent } from '../../../shared/recency'
import type { SessionView } from '../../../shared/session-view'
import { closed, reopening } from '../../canvas/close-nodes'
import { terminalNodeFor } from '../../canvas/new-nodes'
import { change, forgetInHistory, nodeOf, useLayout } from '../../state/layout'
import { removalOf } from '../../state/layout-patches'
import { focusTerminal, useView } from '../../state/selection'
import { useSessions } from '../../state/sessions'

/** A script's command stays in sight for a moment after it ends, but only the last few do. */
const LINGER_MS = 5000
const MOST_LINGERING = 3

const endedAt = ({ startedAt, runtimeMs }: SessionView): number => Date.parse(startedAt) + runtimeMs

let timer: number | undefined

function reconcileSessions(): void {
  const { byId } = useSessions.getState()
  const unplaced = Object.values(byId).filter(
    ({ id, placed, shellWasLeft }) => !placed && !shellWasLeft && !closed.has(id),
  )
  const lingering = unplaced.filter(
    (session) => session.state === 'exited' && isRecent(endedAt(session), LINGER_MS),
  )
  const passing = [
    ...unplaced.filter(({ state }) => state !== 'exited'),
    ...lingering.sort((a, b) => endedAt(a) - endedAt(b)).slice(-MOST_LINGERING),
  ]

  const isOver = (id: string, transient: boolean): boolean =>
    transient
      ? !passing.some((session) => session.id === id)
      : Boolean(byId[id]?.shellWasLeft) && !reopening.has(id)
  const over = Object.values(useLayout.getState().nodes).flatMap((node) =>
    node.kind === 'terminal' && isOver(node.id, node.transient) ? node.id : [],
  )
  if (over.length > 0) {
    change(removalOf(over))
    forgetInHistory((id) => over.includes(id))
  }

  for (const session of passing)
    if (!nodeOf(session.id)) change({ [session.id]: terminalNodeFor(session, true) })
  clearTimeout(timer)
  if (lingering.length > 0) timer = window.setTimeout(reconcileSessions, LINGER_MS / 5)
}

/** The view must not point at nodes that have gone. The keyboard goes back to the terminal before. */
function reconcileView(): void {
  const isHere = (id: string | null): id is string =>
    id !== null && nodeOf(id)?.workspace === useLayout.getState().activeId
  const { selected, focused, previous, broadcast, maximized, editing, finding } = useView.getState()
  if (
    [...selected, ...broadcast, focused, maximized, editing, finding].every((id) => id === null || isHere(id))
  )
    return
  const kept = (id: string | null): string | null => (isHere(id) ? id : null)
  useView.setState({
    selected: selected.filter(isHere),
    broadcast: broadcast.filter(isHere).length > 1 ? broadcast.filter(isHere) : [],
    focused: kept(focused),
    maximized: kept(maximized),
    editing: kept(editing),
    finding: kept(finding),
  })
  if (focused && !isHere(focused) && isHere(previous)) focusTerminal(previous)
}

/** Keeps the canvas in step with sessions that start and end by themselves. Never moves the camera. */
export function reconcileCanvas(): void {
  useSessions.subscribe(reconcileSessions)
  useLayout.subscribe(reconcileView)
  reconcileSessions()
}
