import type { PointerEvent, ReactNode } from 'react'
import { boundsOf, centerOf, type Rect } from '../../shared/geometry'
import type { Camera } from '../../shared/workspace'
import { moveCamera, useCamera, worldInView } from '../state/camera'
import { centeredOn, toScreen, toWorld, visibleWorld } from '../state/camera-math'
import { shownNodes, useLayout } from '../state/layout'
import { useSessions } from '../state/sessions'
import { type Theme, useTheme } from '../ui/theme'
import { type Drawing, useDrawing } from './drawing'
import { trackDrag } from './gestures'
import { kindOf } from './node-kind'

const SIZE = { width: 168, height: 108 }
const PADDING = 8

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

export function Minimap(): ReactNode {
  return (
    <canvas
      ref={useDrawing(drawing)}
      className="minimap surface"
      role="img"
      aria-label="Minimap"
      onPointerDown={startSteering}
    />
  )
}
