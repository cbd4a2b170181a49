import { Flame, Minus, Plus, Radio, Scan } from 'lucide-react'
import type { PointerEvent, ReactNode } from 'react'
import {
  boundsOf,
  centeredOn,
  centerOf,
  contains,
  overlaps,
  type Rect,
  toScreen,
  toWorld,
  visibleWorld,
} from '../../shared/geometry'
import { isContainer } from '../../shared/node-formats'
import type { Camera } from '../../shared/workspace'
import { moveCamera, useCamera, worldInView } from '../state/camera'
import { runCommand } from '../state/commands'
import { shownNodes, useLayout } from '../state/layout'
import { useSelection } from '../state/selection'
import { useSessions } from '../state/sessions'
import { type Theme, useTheme } from '../ui/theme'
import { type Drawing, useDrawing } from './drawing'
import { trackDrag } from './gestures'
import { CommandButton, Shortcut } from './menus'
import { kindOf } from './node-kind'

const SIZE = { width: 168, height: 108 }
const PADDING = 8

/** Where each floating control is, measured from the canvas's bottom right corner, as in canvas.css. */
const CONTROLS_PX = {
  zoom: { right: 12, bottom: 12, width: 168, height: 32 },
  minimap: { right: 12, bottom: 50, ...SIZE },
  // It is centred in the window, or at its left, and is given the whole width.
  hint: { right: 0, bottom: 12, width: 100_000, height: 34 },
}

/**
 * A control hides while it would cover the terminal or note that the user works in. The minimap also fades while
 * it covers any node when all of them are in view anyway.
 */
function useInTheWay(control: keyof typeof CONTROLS_PX): 'hides' | 'fades' | undefined {
  const inUse = useSelection(({ focused, editing }) => editing ?? focused)
  const node = useLayout(({ nodes }) => nodes[inUse ?? ''])
  const items = useLayout(shownNodes)
  return useCamera(({ camera, viewport }) => {
    const { right, bottom, width, height } = CONTROLS_PX[control]
    const box = { x: viewport.width - right - width, y: viewport.height - bottom - height, width, height }
    const isCovered = (rect: Rect): boolean => overlaps(toScreen(camera, rect), box)
    if (node && !isContainer(node) && isCovered(node)) return 'hides'
    const view = visibleWorld(camera, viewport)
    const isNeedless = control === 'minimap' && items.every((item) => contains(view, item))
    return isNeedless && items.some(isCovered) ? 'fades' : undefined
  })
}

/** The minimap's own camera is frozen during a drag, or the minimap would rescale under the pointer. */
let frozenOverview: Camera | null = null

function overview(): Camera {
  const bounds = boundsOf([...shownNodes(), worldInView()])
  const zoom = Math.min(
    (SIZE.width - PADDING * 2) / bounds.width,
    (SIZE.height - PADDING * 2) / bounds.height,
  )
  return frozenOverview ?? centeredOn(centerOf(bounds), SIZE, zoom)
}

const offscreen = new OffscreenCanvas(1, 1).getContext('2d')!
/** The part of the world that is on the offscreen. */
let painted: Rect | null = null

function paintNodes(camera: Camera, theme: Theme): Rect {
  Object.assign(offscreen.canvas, {
    width: SIZE.width * devicePixelRatio,
    height: SIZE.height * devicePixelRatio,
  })
  offscreen.scale(devicePixelRatio, devicePixelRatio)
  for (const node of shownNodes()) {
    const { x, y, width, height } = toScreen(camera, node)
    const { color, opacity } = kindOf(node).minimapFill(node, theme)
    offscreen.fillStyle = color
    offscreen.globalAlpha = opacity
    offscreen.fillRect(x, y, Math.max(1.5, width - 0.5), Math.max(1.5, height - 0.5))
  }
  return visibleWorld(camera, SIZE)
}

const drawing: Drawing = {
  size: () => SIZE,
  sources: () => [useCamera, useLayout, useSessions, useTheme],
  draw(context) {
    const theme = useTheme.getState()
    const camera = overview()
    context.fillStyle = theme.surface
    context.fillRect(0, 0, SIZE.width, SIZE.height)
    // While the camera moves, the last picture of the nodes is only rescaled.
    if (!painted || !useCamera.getState().isMoving) painted = paintNodes(camera, theme)
    const picture = toScreen(camera, painted)
    context.drawImage(offscreen.canvas, picture.x, picture.y, picture.width, picture.height)
    const { x, y, width, height } = toScreen(camera, worldInView())
    context.strokeStyle = theme.accent
    context.strokeRect(Math.round(x) + 0.5, Math.round(y) + 0.5, Math.round(width), Math.round(height))
    return false
  },
}

function startSteering(event: PointerEvent): void {
  const { left, top } = event.currentTarget.getBoundingClientRect()
  const map = (frozenOverview = overview())
  const steer = ({ clientX, clientY }: { clientX: number; clientY: number }): void => {
    const { viewport, camera } = useCamera.getState()
    moveCamera(centeredOn(toWorld(map, { x: clientX - left, y: clientY - top }), viewport, camera.zoom))
  }
  const release = (): void => void (frozenOverview = null)
  steer(event)
  trackDrag(event, { move: (_delta, moved) => steer(moved), end: release, click: release })
}

function Minimap(): ReactNode {
  return (
    <canvas
      ref={useDrawing(drawing)}
      className="minimap surface"
      data-in-the-way={useInTheWay('minimap')}
      role="img"
      aria-label="Minimap"
      onPointerDown={startSteering}
    />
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
    <p className={isEmpty ? 'hint empty' : 'hint surface'} data-in-the-way={useInTheWay('hint')}>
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
  const zoomInTheWay = useInTheWay('zoom')
  return (
    <aside aria-label="Canvas controls" onMouseDown={(event) => event.preventDefault()}>
      <BroadcastBanner />
      {!isMaximized && (
        <>
          {(nodeCount === 0 || (isFirstRun && nodeCount === 1)) && <Hint isEmpty={nodeCount === 0} />}
          <div className="canvas-corner">
            {showsMinimap && nodeCount > 1 && <Minimap />}
            <div className="zoom-controls surface" data-in-the-way={zoomInTheWay}>
              <CommandButton id="zoomOut" icon={Minus} />
              <ZoomLevel />
              <CommandButton id="zoomIn" icon={Plus} />
              <CommandButton id="zoomToFit" icon={Scan} />
              <CommandButton id="heat" icon={Flame} aria-pressed={showsHeat} />
            </div>
          </div>
        </>
      )}
    </aside>
  )
}
