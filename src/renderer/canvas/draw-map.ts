import type { Camera } from '../../shared/workspace'
import { visibleWorld } from '../state/camera-math'
import { overlaps, type Size } from '../state/geometry'
import { shownNodes } from '../state/layout'
import { useView } from '../state/selection'
import { type Theme, useTheme } from '../ui/theme'
import { aligned } from './device-pixels'
import { splitByKind } from './node-kind'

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
export function drawMap(context: Context, camera: Camera, size: Size): boolean {
  const theme = useTheme.getState()
  const view = visibleWorld(camera, size)
  const visible = useView.getState().maximized ? [] : shownNodes().filter((node) => overlaps(node, view))
  drawGround(context, camera, size, theme)
  return splitByKind(visible)
    .map(([kind, nodes]) => kind.map?.paint({ context, camera, theme }, nodes))
    .includes(true)
}
