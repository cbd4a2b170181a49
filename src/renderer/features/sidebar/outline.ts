import { centerOf, containsPoint, type Rect } from '../../../shared/geometry'
import { type CanvasNode, type Layout, nodesIn, oldestFirst } from '../../../shared/layout'
import { isContainer, sessionsAmong, textOf } from '../../../shared/node-formats'
import type { SessionId } from '../../../shared/session'

/** A line of the sidebar. A terminal's `number` is its place among all terminals, from 1. */
export type Line =
  | { kind: 'workspace' | 'group'; id: string; name: string }
  | { kind: 'terminal'; id: SessionId; number: number; isInGroup: boolean }

const areaOf = ({ width, height }: Rect): number => width * height

/**
 * Every terminal under its workspace, and under the smallest group that it lies on. Terminals go by age and groups by
 * name, so that focusing a terminal, or moving it within its group, changes nobody's number.
 */
export function outlineOf({ workspaces, nodes }: Layout, startedAt: (id: SessionId) => number): Line[] {
  let count = 0
  return oldestFirst(workspaces).flatMap(({ id, name }): Line[] => {
    const own = nodesIn(nodes, id)
    const groups = own.filter(isContainer).sort((a, b) => areaOf(a) - areaOf(b))
    const members = new Map<CanvasNode | undefined, SessionId[]>()
    for (const terminal of sessionsAmong(own).sort(
      (a, b) => startedAt(a) - startedAt(b) || a.localeCompare(b),
    )) {
      const group = groups.find((each) => containsPoint(each, centerOf(nodes[terminal]!)))
      members.set(group, [...(members.get(group) ?? []), terminal])
    }
    const terminalsIn = (group?: CanvasNode): Line[] =>
      (members.get(group) ?? []).map((terminal) => ({
        kind: 'terminal',
        id: terminal,
        number: ++count,
        isInGroup: group !== undefined,
      }))
    return [
      { kind: 'workspace', id, name },
      ...terminalsIn(),
      ...groups
        .filter((group) => members.has(group))
        .sort((a, b) => textOf(a).localeCompare(textOf(b)) || a.id.localeCompare(b.id))
        .flatMap((group): Line[] => [
          { kind: 'group', id: group.id, name: textOf(group) },
          ...terminalsIn(group),
        ]),
    ]
  })
}
