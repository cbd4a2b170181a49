import { Moon } from 'lucide-react'
import type { ReactNode } from 'react'
import { useShallow } from 'zustand/react/shallow'
import { centerOf, overlaps, type Point, toScreen } from '../../../shared/geometry'
import { formatBytes } from '../../../shared/memory'
import { isContainer, sessionsAmong } from '../../../shared/node-formats'
import { frameAround, GROUP_LABEL_PX } from '../../../shared/placing'
import { useDetail } from '../../canvas/detail'
import { cornerRadius, drawBox } from '../../canvas/drawing'
import { addAndEdit, newBox } from '../../canvas/edits'
import { startMove } from '../../canvas/gestures'
import { SESSION_COMMANDS, TASK_COMMANDS } from '../../canvas/menus'
import type { CanvasNodeOf, NodeKind } from '../../canvas/node-kind'
import { NodeFrame } from '../../canvas/NodeFrame'
import { worldInView } from '../../state/camera'
import { edit, shownNodes, useLayout } from '../../state/layout'
import { isReadOnly } from '../../state/link'
import { useMemory } from '../../state/memory'
import { membersOf, selectedNodes, useSelection, withMembers } from '../../state/selection'
import { sleepSessions } from '../../state/session-actions'
import { useTask } from '../../state/tasks'
import { IconButton, InlineName } from '../../ui/controls'
import { attempt } from '../../ui/notices'
import { TaskButtons, TaskFacts } from './TaskFacts'

/** Narrower than this on screen, a task's label has room only for its name and its changed lines. */
const WIDE_LABEL_PX = 480
const EMPTY_GROUP = { width: 760, height: 560 }

/** The map draws a group's frame. This is its label, which keeps its size at every zoom. */
function GroupNode({ node }: { node: CanvasNodeOf<'group'> }): ReactNode {
  const { id, name } = node
  const isEditing = useSelection(({ editing }) => editing === id)
  const task = useTask(id)
  const members = useLayout(useShallow((state) => sessionsAmong(membersOf(node, shownNodes(state)))))
  const terminals = [...new Set([...members, ...(task?.sessions ?? [])])]
  const bytes = useMemory(({ sizes }) => terminals.reduce((sum, terminal) => sum + (sizes[terminal] ?? 0), 0))
  const zoom = useDetail((state) => state.zoom)
  const [width, height] = [GROUP_LABEL_PX.width / zoom, GROUP_LABEL_PX.height / zoom]
  const above = { x: node.x, y: node.y - height, width, height }
  const isCramped = useLayout((state) =>
    shownNodes(state).some((other) => !isContainer(other) && overlaps(other, above)),
  )
  const rename = (text: string | null): void => {
    useSelection.setState({ editing: null })
    if (text) edit({ [id]: { name: text } })
  }
  return (
    <NodeFrame node={node} isDetailed>
      <div
        className="group-label"
        data-narrow={node.width * zoom < WIDE_LABEL_PX || undefined}
        data-cramped={(isCramped && !isEditing) || undefined}
        onPointerDown={(event) => startMove(event, id)}
      >
        {isEditing ? (
          <InlineName label="Group name" initial={name} onDone={rename} />
        ) : (
          <strong className="clipped" onDoubleClick={() => useSelection.setState({ editing: id })}>
            {name}
          </strong>
        )}
        {task && <TaskFacts task={task} name={name} />}
        {bytes > 0 && (
          <span className={task ? 'muted figure task-detail' : 'muted figure'}>{formatBytes(bytes)}</span>
        )}
        {task && !isReadOnly() && <TaskButtons id={id} />}
        {terminals.length > 0 && !isReadOnly() && (
          <IconButton
            icon={Moon}
            label="Sleep group"
            onClick={() => attempt('The group could not be put to sleep', () => sleepSessions(terminals))}
          />
        )}
      </div>
    </NodeFrame>
  )
}

/** Makes a group around the selection, or an empty one if nothing is selected. */
export function newGroup(at?: Point): void {
  const members = withMembers(selectedNodes())
  const box = newBox(EMPTY_GROUP, at ?? centerOf(worldInView()))
  const around = members.length > 0 ? frameAround(members) : {}
  addAndEdit({ ...box, ...around, kind: 'group', id: crypto.randomUUID(), name: 'Group' })
}

export const groupKind: NodeKind<CanvasNodeOf<'group'>> = {
  Component: GroupNode,
  smallestSize: { width: 160, height: 120 },
  titleOf: ({ name }) => `Group: ${name}`,
  menu: [
    ['rename', 'color', 'tidy', 'moveToWorkspace'],
    ['review', 'projectTerminals', ...TASK_COMMANDS],
    ['broadcast', ...SESSION_COMMANDS],
    ['close'],
  ],
  paletteHeading: 'Groups',
  map: {
    paint({ context, camera, theme }, groups) {
      const radius = cornerRadius(camera.zoom) * 1.5
      for (const group of groups)
        drawBox(context, toScreen(camera, group), radius, theme[group.color ?? 'muted'], 0.07)
      return false
    },
  },
  minimapFill: (_node, theme) => ({ color: theme.muted, opacity: 0.14 }),
}
