import { Flame, Minus, Plus, Radio, Scan } from 'lucide-react'
import type { ReactNode } from 'react'
import { contains, overlaps, type Rect } from '../../shared/geometry'
import { useCamera } from '../state/camera'
import { toScreen, visibleWorld } from '../state/camera-math'
import { runCommand } from '../state/commands'
import { shownNodes, useLayout } from '../state/layout'
import { useSelection } from '../state/selection'
import { CommandButton, Shortcut } from './menus'
import { Minimap } from './Minimap'

/** The distance from the canvas's bottom right corner to the minimap's top left. */
const CORNER_PX = { width: 180, height: 158 }

/** The minimap fades while it covers the focused node, or covers any node when all of them are in view anyway. */
function Corner({ children }: { children: ReactNode }): ReactNode {
  const focused = useSelection((state) => state.focused)
  const node = useLayout(({ nodes }) => nodes[focused ?? ''])
  const items = useLayout(shownNodes)
  const isInTheWay = useCamera(({ camera, viewport }) => {
    const corner = {
      x: viewport.width - CORNER_PX.width,
      y: viewport.height - CORNER_PX.height,
      ...CORNER_PX,
    }
    const isCovered = (rect: Rect): boolean => overlaps(toScreen(camera, rect), corner)
    const view = visibleWorld(camera, viewport)
    return (node && isCovered(node)) || (items.every((item) => contains(view, item)) && items.some(isCovered))
  })
  return (
    <div className="canvas-corner" data-in-the-way={isInTheWay || undefined}>
      {children}
    </div>
  )
}

function ZoomLevel(): ReactNode {
  const percent = useCamera(({ camera }) => Math.round(camera.zoom * 100))
  return (
    <button
      className="zoom-level figure"
      aria-label={`Zoom ${percent}%, reset to 100%`}
      onClick={() => runCommand('zoomReset')}
    >
      {percent}%
    </button>
  )
}

function BroadcastBanner(): ReactNode {
  const listeners = useSelection(({ broadcast }) => broadcast.length)
  return (
    listeners > 0 && (
      <div className="broadcast-banner" role="status">
        <Radio aria-hidden /> Broadcasting: what you type goes to {listeners} terminals
        <button className="button" onClick={() => runCommand('stopBroadcast')}>
          Stop
        </button>
      </div>
    )
  )
}

function Hint({ isEmpty }: { isEmpty: boolean }): ReactNode {
  return (
    <p className={isEmpty ? 'hint empty' : 'hint surface'}>
      <span>Double-click the canvas for a terminal</span>
      {!isEmpty && <span>Drag it to pan</span>}
      <span>
        <Shortcut id="palette" /> for every command
      </span>
    </p>
  )
}

/** The controls that float above the canvas: the broadcast banner, the hint, the minimap and the zoom buttons. */
export function CanvasControls({ isFirstRun }: { isFirstRun: boolean }): ReactNode {
  const nodeCount = useLayout((state) => Math.min(shownNodes(state).length, 2))
  const showsHeat = useSelection((state) => state.showsHeat)
  const showsMinimap = useSelection((state) => state.showsMinimap)
  const isMaximized = useSelection(({ maximized }) => maximized !== null)
  return (
    <aside aria-label="Canvas controls" onMouseDown={(event) => event.preventDefault()}>
      <BroadcastBanner />
      {!isMaximized && (
        <>
          {(nodeCount === 0 || (isFirstRun && nodeCount === 1)) && <Hint isEmpty={nodeCount === 0} />}
          <Corner>
            {showsMinimap && nodeCount > 1 && <Minimap />}
            <div className="zoom-controls surface">
              <CommandButton id="zoomOut" icon={Minus} />
              <ZoomLevel />
              <CommandButton id="zoomIn" icon={Plus} />
              <CommandButton id="zoomToFit" icon={Scan} />
              <CommandButton id="heat" icon={Flame} aria-pressed={showsHeat} />
            </div>
          </Corner>
        </>
      )}
    </aside>
  )
}
