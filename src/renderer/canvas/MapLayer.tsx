import type { ReactNode } from 'react'
import type { Camera } from '../../shared/workspace'
import { useMemory } from '../features/memory/memory-store'
import { Sprites } from '../nodes/terminal/map-painter'
import { useFont } from '../nodes/terminal/metrics'
import { usePreviews } from '../nodes/terminal/previews'
import { useCamera } from '../state/camera'
import { mayStretch, toScreen, visibleWorld } from '../state/camera-math'
import { contains, grow, type Rect } from '../state/geometry'
import { useLayout } from '../state/layout'
import { useView } from '../state/selection'
import { useSessions } from '../state/sessions'
import { useTheme } from '../ui/theme'
import { useDetail } from './detail'
import { aligned } from './device-pixels'
import { drawMap } from './draw-map'
import { type Drawing, useDrawing } from './drawing'

/** While the camera moves, the map is drawn this far past the window, and only shifted until that runs out. */
const MARGIN = 192
/** Meanwhile, new previews and moved nodes are drawn at most this often. Other changes wait. */
const STALE_MS = 300

const sprites = new Sprites()
let picture: { world: Rect; zoom: number; drawnAt: number; isStale: boolean } | null = null

const lookSources: Drawing['sources'] = [
  useLayout,
  useSessions,
  useDetail,
  useView,
  usePreviews,
  useMemory,
  useTheme,
  useFont,
]
for (const source of lookSources) source.subscribe(sprites.invalidate)
for (const source of [useLayout, usePreviews]) source.subscribe(() => picture && (picture.isStale = true))

function areaToDraw(): Rect {
  const { viewport, isMoving } = useCamera.getState()
  return grow({ ...viewport, x: 0, y: 0 }, isMoving ? MARGIN : 0)
}

function place({ style }: HTMLElement, camera: Camera, { world, zoom }: NonNullable<typeof picture>): void {
  const { x, y } = toScreen(camera, world)
  style.transform = `translate(${aligned(x)}px, ${aligned(y)}px) scale(${camera.zoom / zoom})`
}

const drawing: Drawing = {
  size: areaToDraw,
  sources: [useCamera, ...lookSources],
  reuse(canvas) {
    const { camera, viewport, isMoving } = useCamera.getState()
    if (!isMoving || !picture || !mayStretch(picture.zoom, camera.zoom)) return false
    if (picture.isStale && performance.now() - picture.drawnAt > STALE_MS) return false
    if (!contains(picture.world, visibleWorld(camera, viewport))) return false
    place(canvas, camera, picture)
    return true
  },
  draw(context) {
    const { camera } = useCamera.getState()
    const area = areaToDraw()
    const shifted = { ...camera, x: camera.x - area.x, y: camera.y - area.y }
    drawMap(context, sprites, shifted, area)
    const world = visibleWorld(shifted, area)
    picture = { world, zoom: camera.zoom, drawnAt: performance.now(), isStale: sprites.isBehind }
    place(context.canvas, camera, picture)
    return sprites.isBehind
  },
}

export function MapLayer(): ReactNode {
  return <canvas ref={useDrawing(drawing)} className="map" aria-hidden />
}
