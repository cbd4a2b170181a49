import { memo, type ReactNode, startTransition, useEffect, useLayoutEffect, useRef, useState } from 'react'
import { useShallow } from 'zustand/react/shallow'
import { mayStretch, overlaps } from '../../shared/geometry'
import { nodesIn } from '../../shared/layout'
import { useCamera, worldInView } from '../state/camera'
import { shownNodes, useLayout } from '../state/layout'
import { useSelection } from '../state/selection'
import { aligned } from './drawing'
import { kindOf } from './node-kind'

/** Building hundreds of nodes would hold up the first terminal, so at launch those out of view follow a moment later. */
const DEFERRED_AT_LAUNCH = { nodes: 100, delayMs: 600 }

function useShownIds(): string[] {
  const [firstView, setFirstView] = useState(() =>
    shownNodes().length > DEFERRED_AT_LAUNCH.nodes ? worldInView() : null,
  )
  useEffect(() => {
    const timer = setTimeout(() => startTransition(() => setFirstView(null)), DEFERRED_AT_LAUNCH.delayMs)
    return () => clearTimeout(timer)
  }, [])
  const focused = useSelection((view) => firstView && view.focused)
  // The order is fixed, because moving an element in the page takes the keyboard from it. z-index does the
  // stacking.
  return useLayout(
    useShallow(({ nodes, activeId }) =>
      nodesIn(nodes, activeId).flatMap((node) =>
        !firstView || node.id === focused || overlaps(node, firstView) ? node.id : [],
      ),
    ),
  )
}

const Node = memo(function Node({ id }: { id: string }): ReactNode {
  const node = useLayout(({ nodes }) => nodes[id])
  if (!node) return null
  const { Component } = kindOf(node)
  return <Component node={node} />
})

function Marks(): ReactNode {
  const guides = useSelection((state) => state.guides)
  const marquee = useSelection((state) => state.marquee)
  return (
    <>
      {guides.map(({ axis, at }) => (
        <div
          key={axis}
          className="guide"
          data-axis={axis}
          style={axis === 'x' ? { left: at } : { top: at }}
        />
      ))}
      {marquee && (
        <div
          className="marquee"
          style={{ left: marquee.x, top: marquee.y, width: marquee.width, height: marquee.height }}
        />
      )}
    </>
  )
}

/** Every node's element, in world coordinates. The inner element zooms. The outer one pans and stretches, which repaints nothing. */
export function World(): ReactNode {
  const layer = useRef<HTMLDivElement>(null)
  const world = useRef<HTMLDivElement>(null)
  const ids = useShownIds()
  const isMaximized = useSelection(({ maximized }) => maximized !== null)

  useLayoutEffect(() => {
    let drawnAt = 1
    const follow = (): void => {
      const { camera, isMoving } = useCamera.getState()
      const { x, y, zoom } = isMaximized ? { x: 0, y: 0, zoom: 1 } : camera
      if (!isMoving || !mayStretch(drawnAt, zoom)) drawnAt = zoom
      // will-change is set only during a move, because it doubles the cost of compositing live terminals.
      layer.current!.style.willChange = isMoving ? 'transform' : ''
      layer.current!.style.transform = `translate(${aligned(x)}px, ${aligned(y)}px) scale(${zoom / drawnAt})`
      world.current!.style.transform = `scale(${drawnAt})`
      // Setting --zoom restyles every node, so it waits until the camera has stopped.
      if (!isMoving) world.current!.style.setProperty('--zoom', String(zoom))
    }
    follow()
    return useCamera.subscribe(follow)
  }, [isMaximized])

  return (
    <div ref={layer} className="world-layer">
      <div ref={world} className="world" data-has-maximized={isMaximized || undefined}>
        {ids.map((id) => (
          <Node key={id} id={id} />
        ))}
        <Marks />
      </div>
    </div>
  )
}
