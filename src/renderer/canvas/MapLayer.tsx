import { type ReactNode, useEffect } from 'react'
import type { Camera } from '../../shared/workspace'
import { useCamera } from '../state/camera'
import { mayStretch, toScreen, visibleWorld } from '../state/camera-math'
import { contains, grow, type Rect } from '../state/geometry'
import { useLayout } from '../state/layout'
import { useView } from '../state/selection'
import { useTheme } from '../ui/theme'
import { aligned } from './device-pixels'
import { drawMap } from './draw-map'
import { type Drawing, useDrawing } from './drawing'
import { allKinds, type Source } from './node-kind'

/** While the camera moves, the map is drawn this far past the window, and only shifted until that runs out. */
const MARGIN = 192
/** Meanwhile, new previews and moved nodes are drawn at most this often. Other changes wait. */
const STALE_MS = 300

let picture: { world: Rect; zoom: number; drawnAt: number; isStale: boolean } | null = null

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
  sources: () => [
    useCamera,
    useLayout,
    useView,
    useTheme,
    ...allKinds().flatMap(({ map }) => map?.sources ?? []),
  ],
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
    const isUnfinished = drawMap(context, shifted, area)
    const world = visibleWorld(shifted, area)
    picture = { world, zoom: camera.zoom, drawnAt: performance.now(), isStale: isUnfinished }
    place(context.canvas, camera, picture)
    return isUnfinished
  },
}

export function MapLayer(): ReactNode {
  useEffect(() => {
    const sources: Source[] = [useLayout, ...allKinds().flatMap(({ map }) => map?.sourcesWhileMoving ?? [])]
    const stops = sources.map((source) => source.subscribe(() => picture && (picture.isStale = true)))
    return () => stops.forEach((stop) => stop())
  }, [])
  return <canvas ref={useDrawing(drawing)} className="map" aria-hidden />
}
