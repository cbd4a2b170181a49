import { sessionsAmong } from '../../shared/node-formats'
import type { SessionId } from '../../shared/session'
import { tundra } from '../state/bridge'
import { change, edit, nodeOf, useLayout } from '../state/layout'
import { type History, removalOf, travel } from '../state/layout-patches'
import { focusTerminal } from '../state/selection'
import { describeLiveWork } from '../state/session-actions'
import { sessionOf } from '../state/sessions'
import { confirm } from '../ui/confirm'
import { switchWorkspace } from './navigate'

/** Sessions whose terminal the user closed. They must not be shown again as a script's. */
export const closed = new Set<SessionId>()

/** Only a terminal that was closed by itself, on purpose, loses a draft or its variables unasked. */
async function mayClose(ids: SessionId[], isDeliberate: boolean): Promise<boolean> {
  const items = ids.length > 0 ? await describeLiveWork(ids, isDeliberate) : []
  const title = ids.length === 1 ? 'Close this terminal?' : `Close ${ids.length} terminals?`
  const action = ids.length === 1 ? 'Close terminal' : 'Close terminals'
  return items.length === 0 || confirm({ title, detail: 'This would be lost:', items, action })
}

export async function endSessions(ids: SessionId[]): Promise<void> {
  const known = ids.filter((id) => sessionOf(id))
  for (const id of known) closed.add(id)
  const end = (id: SessionId): Promise<void> => {
    const node = nodeOf(id)
    return tundra.sessions.close(id).catch((error: unknown) => {
      // It is still running, so it must stay in sight.
      closed.delete(id)
      if (node) change({ [id]: { ...node, workspace: useLayout.getState().activeId } })
      throw error
    })
  }
  await Promise.all(known.map(end))
}

/** Asks first if a program is running. Closing a group leaves its members. */
export async function closeNodes(ids: string[]): Promise<void> {
  const terminals = sessionsAmong(ids.flatMap((id) => nodeOf(id) ?? []))
  if (!(await mayClose(terminals, ids.length === 1))) return
  const ending = endSessions(terminals)
  edit(removalOf(ids.filter(nodeOf)))
  await ending
}

/** Sessions whose terminal is back, but which main still reports as finished. */
export const reopening = new Set<SessionId>()

/** A terminal that this takes away is closed, and one that it brings back is asleep. */
export async function undoOrRedo(direction: keyof History): Promise<void> {
  const patch = useLayout.getState().history[direction].at(-1)
  if (!patch) return
  const leaving = sessionsAmong(Object.keys(patch).flatMap((id) => (patch[id] ? [] : (nodeOf(id) ?? []))))
  const returning = sessionsAmong(
    Object.values(patch).flatMap((node) => (node && !nodeOf(node.id) ? node : [])),
  )
  if (leaving.length > 0 && !(await mayClose(leaving, false))) return
  if (patch !== useLayout.getState().history[direction].at(-1)) return

  const [touched] = Object.entries(patch).flatMap(([id, node]) => node ?? nodeOf(id) ?? [])
  for (const id of returning) reopening.add(id)
  const ending = endSessions(leaving)
  useLayout.setState(({ nodes, history }) => travel(nodes, history, direction))
  if (touched) switchWorkspace(touched.workspace)
  if (returning.length === 1) focusTerminal(returning[0]!)
  await Promise.all([
    ending,
    ...returning.map((id) => tundra.sessions.reopen(id).finally(() => reopening.delete(id))),
  ])
}
