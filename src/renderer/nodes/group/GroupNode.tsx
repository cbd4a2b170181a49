import { Moon } from 'lucide-react'
import type { ReactNode } from 'react'
import { useShallow } from 'zustand/react/shallow'
import { formatBytes } from '../../../shared/memory'
import { isContainer, sessionsAmong } from '../../../shared/node-formats'
import { useDetail } from '../../canvas/detail'
import { startMove } from '../../canvas/node-gestures'
import { NodeFrame } from '../../canvas/NodeFrame'
import { useMemory } from '../../features/memory/memory-store'
import { overlaps } from '../../state/geometry'
import { edit, shownNodes, useLayout } from '../../state/layout'
import type { CanvasNode } from '../../state/layout-patches'
import { membersOf, useView } from '../../state/selection'
import { sleepSessions } from '../../state/session-actions'
import { IconButton } from '../../ui/IconButton'
import { InlineName } from '../../ui/InlineName'
import { attempt } from '../../ui/notices'

/** What the label takes up on screen, above the frame. */
const LABEL_PX = { width: 150, height: 26 }

/** The map draws a group's frame. This is its label, which keeps its size at every zoom. */
export function GroupNode({ node }: { node: CanvasNode & { kind: 'group' } }): ReactNode {
  const { id, name } = node
  const isEditing = useView(({ editing }) => editing === id)
  const terminals = useLayout(useShallow((state) => sessionsAmong(membersOf(node, shownNodes(state)))))
  const bytes = useMemory(({ sizes }) => terminals.reduce((sum, terminal) => sum + (sizes[terminal] ?? 0), 0))
  const zoom = useDetail((state) => state.zoom)
  const [width, height] = [LABEL_PX.width / zoom, LABEL_PX.height / zoom]
  const above = { x: node.x, y: node.y - height, width, height }
  const isCramped = useLayout((state) =>
    shownNodes(state).some((other) => !isContainer(other) && overlaps(other, above)),
  )
  const rename = (text: string | null): void => {
    useView.setState({ editing: null })
    if (text) edit({ [id]: { ...node, name: text } })
  }
  return (
    <NodeFrame node={node} label={`Group: ${name}`} isDetailed>
      <div
        className="group-label"
        data-cramped={(isCramped && !isEditing) || undefined}
        onPointerDown={(event) => startMove(event, id)}
      >
        {isEditing ? (
          <InlineName label="Group name" initial={name} onDone={rename} />
        ) : (
          <strong className="clipped" onDoubleClick={() => useView.setState({ editing: id })}>
            {name}
          </strong>
        )}
        {bytes > 0 && <span className="muted figure">{formatBytes(bytes)}</span>}
        {terminals.length > 0 && (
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
