import type { ComponentProps, ReactNode } from 'react'
import type { CanvasNode } from '../../shared/layout'
import { isContainer } from '../../shared/node-formats'
import { useLayout } from '../state/layout'
import { select, useSelection } from '../state/selection'
import { startResize } from './gestures'
import { kindOf } from './node-kind'

/** The corners come last, so that they lie over the ends of the edges. */
const EDGES = [-1, 0, 1]
  .flatMap((x) => [-1, 0, 1].map((y) => ({ x, y })))
  .filter(({ x, y }) => x !== 0 || y !== 0)
  .sort((a, b) => Math.abs(a.x * a.y) - Math.abs(b.x * b.y))

function ResizeHandles({ id }: { id: string }): ReactNode {
  return EDGES.map((edge) => (
    <div
      key={`${edge.x} ${edge.y}`}
      className="resize-handle"
      data-x={edge.x}
      data-y={edge.y}
      onPointerDown={(event) => startResize(event, id, edge)}
    />
  ))
}

interface Props extends ComponentProps<'div'> {
  node: CanvasNode
  /**
   * If true, the node always has resize handles. Others get them only when pointed at or selected, as there
   * may be hundreds.
   */
  isDetailed: boolean
}

/** A node's box in the world. With no children it paints nothing: the map has drawn it. */
export function NodeFrame({ node, isDetailed, children, ...rest }: Props): ReactNode {
  const { id, x, y, width, height, kind, color } = node
  const isSelected = useSelection(({ selected }) => selected.includes(id))
  const isHovered = useSelection(({ hovered }) => hovered === id)
  const isMaximized = useSelection(({ maximized }) => maximized === id)
  return (
    <div
      role="group"
      aria-label={kindOf(node).titleOf(node)}
      tabIndex={0}
      className={`node ${kind}-node`}
      data-node-id={id}
      data-color={color ?? undefined}
      data-selected={isSelected || undefined}
      data-maximized={isMaximized || undefined}
      style={
        isMaximized
          ? undefined
          : { left: x, top: y, width, height, zIndex: isContainer(node) ? undefined : Math.round(node.z) }
      }
      onPointerEnter={() => useLayout.getState().gesture ?? useSelection.setState({ hovered: id })}
      onPointerLeave={() => useLayout.getState().gesture ?? useSelection.setState({ hovered: null })}
      onFocus={({ target, currentTarget }) =>
        target === currentTarget && target.matches(':focus-visible') && !isSelected && select([id])
      }
      {...rest}
    >
      {children}
      {(isDetailed || isHovered || isSelected) && !isMaximized && <ResizeHandles id={id} />}
    </div>
  )
}
