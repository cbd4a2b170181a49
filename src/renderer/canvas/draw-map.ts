import type { Camera } from '../../shared/workspace'
import { useMemory } from '../features/memory/memory-store'
import { Sprites } from '../nodes/terminal/map-painter'
import { useFont } from '../nodes/terminal/metrics'
import { cornerRadius, type Look } from '../nodes/terminal/paint-terminal'
import { previewOf, wantPreviews } from '../nodes/terminal/previews'
import { toScreen, visibleWorld } from '../state/camera-math'
import { overlaps, type Rect, type Size } from '../state/geometry'
import { heatOf } from '../state/heat'
import { shownNodes } from '../state/layout'
import type { CanvasNode } from '../state/layout-patches'
import { useView } from '../state/selection'
import { sessionOf } from '../state/sessions'
import { nameOf, statusOf } from '../state/status'
import { type Theme, useTheme } from '../ui/theme'
import { isHeldBack, useDetail } from './detail'
import { aligned, alignerNow } from './device-pixels'

type Context = CanvasRenderingContext2D

const GRID = 24
const LEAST_DOT_SPACING = 20
/** Filtering doubles the cost of a stretched sprite. More than this in view are too small to need it. */
const MOST_FILTERED = 200
const NOTHING_YET: string[] = []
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

function drawBox(
  context: Context,
  { x, y, width, height }: Rect,
  radius: number,
  color: string,
  fill: number,
): void {
  context.beginPath()
  context.roundRect(aligned(x) + 0.5, aligned(y) + 0.5, width - 1, height - 1, radius)
  Object.assign(context, { fillStyle: color, strokeStyle: color, globalAlpha: fill })
  context.fill()
  context.globalAlpha = 0.35
  context.stroke()
  context.globalAlpha = 1
}

function lookOf(node: CanvasNode, theme: Theme): Look {
  const { detail, zoom } = useDetail.getState()
  const { showsHeat } = useView.getState()
  const session = sessionOf(node.id)
  const bytes = useMemory.getState().sizes[node.id]
  const isCard = detail === 'card'
  const { tone, icon, word, isUrgent } = statusOf(session)
  return {
    tone,
    icon,
    word,
    isUrgent,
    width: aligned(node.width * zoom),
    height: aligned(node.height * zoom),
    zoom,
    name: nameOf(session),
    color: node.color,
    bytes: isCard || showsHeat ? (bytes ?? null) : null,
    heat: showsHeat ? heatOf(bytes) : null,
    rows: isCard ? null : (previewOf(node.id) ?? NOTHING_YET),
    font: useFont.getState(),
    theme,
  }
}

/** Draws the ground, the groups, and every terminal in view that no xterm is showing. */
export function drawMap(context: Context, sprites: Sprites, camera: Camera, size: Size): void {
  const { detail, drawn } = useDetail.getState()
  const theme = useTheme.getState()
  const view = visibleWorld(camera, size)
  const visible = useView.getState().maximized ? [] : shownNodes().filter((node) => overlaps(node, view))
  const terminals = visible.filter(
    ({ kind, id }) => kind === 'terminal' && (detail === 'card' || !drawn.has(id)),
  )

  drawGround(context, camera, size, theme)
  for (const group of visible.filter(({ kind }) => kind === 'group')) {
    drawBox(
      context,
      toScreen(camera, group),
      cornerRadius(camera.zoom) * 1.5,
      theme[group.color ?? 'muted'],
      0.07,
    )
  }
  sprites.beginFrame()
  const snap = alignerNow()
  context.imageSmoothingEnabled = terminals.length <= MOST_FILTERED
  for (const node of terminals) {
    const rect = toScreen(camera, node)
    const image = sprites.get(
      node.id,
      () => lookOf(node, theme),
      () => !isHeldBack(node.id),
    )
    if (image) context.drawImage(image, snap(rect.x), snap(rect.y), snap(rect.width), snap(rect.height))
    else drawBox(context, rect, cornerRadius(camera.zoom), theme.muted, 0.1)
  }
  wantPreviews(detail === 'card' ? [] : terminals.map(({ id }) => id))
}
