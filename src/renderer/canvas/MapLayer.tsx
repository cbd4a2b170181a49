import { type ReactNode, useEffect } from 'react'
import {
  contains,
  grow,
  mayStretch,
  overlaps,
  type Rect,
  type Size,
  toScreen,
  visibleWorld,
} from '../../shared/geometry'
import type { Camera } from '../../shared/workspace'
import { useCamera } from '../state/camera'
import { shownNodes, useLayout } from '../state/layout'
import { useSelection } from '../state/selection'
import { type Theme, useTheme } from '../ui/theme'
import { aligned, type Drawing, useDrawing } from './drawing'
import { allKinds, type Source, splitByKind } from './node-kind'

type Context = CanvasRenderingContext2D

const GRID = 24
const LEAST_DOT_SPACING = 20
const dotRow = new OffscreenCanvas(1, 1).getContext('2d')!

function drawGround(context: Context, camera: Camera, { width, height }: Size, theme: Theme): void {
  context.fillStyle = theme.ground
  context.fillRect(0, 0, width, height)
  const spacing =
    GRID * camera.zoom * 2 ** Math.max(0, Math.ceil(Math.log2(LEAST_DOT_SPACING / (GRID * camera.zoom))))
  // One row of dots, copied down the window, costs a tenth of drawing each dot.
  dotRow.canvas.width = Math.ceil(width * devicePixelRatio)
  dotRow.fillStyle = theme.dot
  for (let x = camera.x % spacing; x < width; x += spacing) {
    dotRow.fillRect(Math.round(x * devicePixelRatio), 0, Math.round(devicePixelRatio), 1)
  }
  for (let y = camera.y % spacing; y < height; y += spacing) {
    context.drawImage(dotRow.canvas, 0, aligned(y), dotRow.canvas.width / devicePixelRatio, aligned(1))
  }
}

/** Draws the ground, and then each kind's nodes that are in view. Returns true if it needs another frame. */
function drawMap(context: Context, camera: Camera, size: Size): boolean {
  const theme = useTheme.getState()
  const view = visibleWorld(camera, size)
  const visible = useSelection.getState().maximized ? [] : shownNodes().filter((node) => overlaps(node, view))
  drawGround(context, camera, size, theme)
  return splitByKind(visible)
    .map(([kind, nodes]) => kind.map?.paint({ context, camera, theme }, nodes))
    .includes(true)
}

/** While the camera moves, the map is drawn this far past the window, and only shifted until that runs out. */
const MARGIN = 192
/**
 * While the camera moves, new previews and moved nodes are drawn at most this often. Other changes wait until
 * it stops.
 */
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
    useSelection,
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
