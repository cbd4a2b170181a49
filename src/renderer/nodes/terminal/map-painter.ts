import { toScreen } from '../../../shared/geometry'
import type { CanvasNode } from '../../../shared/layout'
import { labelOf } from '../../../shared/session-view'
import { useDetail, waitsForFocusedTerminal } from '../../canvas/detail'
import { aligned, alignerNow, cornerRadius, drawBox } from '../../canvas/drawing'
import type { MapPainter } from '../../canvas/node-kind'
import { captionOf, captionText, useCaptions } from '../../state/captions'
import { useLayout } from '../../state/layout'
import { heatOf, useMemory } from '../../state/memory'
import { useSelection } from '../../state/selection'
import { sessionOf, statusOf, useSessions } from '../../state/sessions'
import { type Theme, useTheme } from '../../ui/theme'
import { type Look, paintTerminal } from './paint-terminal'
import { previewOf, usePreviews, wantPreviews } from './previews'
import { useFont } from './font'

/** Painting text is slow, so only this much of a frame goes to it. Stale sprites stand in meanwhile. */
const BUDGET_MS = 5

interface Sprite {
  look: Look
  image: ImageBitmap
  /** `usedIn` is the last frame that drew the sprite, and `checkedIn` the last in which its look was up to date. */
  usedIn: number
  checkedIn: number
}

const isSame = (a: Look, b: Look): boolean =>
  (Object.keys(b) as (keyof Look)[]).every((key) => a[key] === b[key])

const offscreen = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true })!

function paint(look: Look): ImageBitmap {
  const pixels = (length: number): number => Math.max(1, Math.round(length * devicePixelRatio))
  Object.assign(offscreen.canvas, { width: pixels(look.width), height: pixels(look.height) })
  offscreen.reset()
  offscreen.scale(devicePixelRatio, devicePixelRatio)
  paintTerminal(offscreen, look)
  return offscreen.canvas.transferToImageBitmap()
}

/** Each visible terminal's picture, painted once and then only copied while the camera moves. */
class Sprites {
  private readonly byId = new Map<string, Sprite>()
  private frame = 0
  private changedIn = 0
  private spentMs = 0
  /** Whether the last frame left something to paint. */
  isBehind = false

  /** Call this when something that a look depends on has changed. Between calls, looks are not worked out again. */
  invalidate = (): void => void (this.changedIn = this.frame)

  /** Drops the sprites that the last frame did not ask for. */
  beginFrame(): void {
    for (const [id, { image, usedIn }] of this.byId) {
      if (usedIn === this.frame) continue
      image.close()
      this.byId.delete(id)
    }
    this.frame++
    this.spentMs = 0
    this.isBehind = false
  }

  get(id: string, lookOf: () => Look, mayPaint: () => boolean): ImageBitmap | undefined {
    const sprite = this.byId.get(id)
    if (sprite) sprite.usedIn = this.frame
    if (sprite && sprite.checkedIn > this.changedIn) return sprite.image
    const look = lookOf()
    if (sprite && isSame(sprite.look, look)) {
      sprite.checkedIn = this.frame
      return sprite.image
    }
    if (this.spentMs >= BUDGET_MS || !mayPaint()) {
      this.isBehind = true
      return sprite?.image
    }
    const start = performance.now()
    const image = paint(look)
    this.spentMs += performance.now() - start
    sprite?.image.close()
    this.byId.set(id, { look, image, usedIn: this.frame, checkedIn: this.frame })
    return image
  }
}

/**
 * Smoothing doubles the cost of a stretched sprite. With more than this many in view, they are too small to
 * need it.
 */
const MOST_FILTERED = 200
const NO_ROWS: string[] = []

function lookOf(node: CanvasNode, theme: Theme): Look {
  const { detail, zoom } = useDetail.getState()
  const { showsHeat } = useSelection.getState()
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
    name: labelOf(session),
    isTitled: Boolean(session && !session.hasOwnName && session.title),
    caption: captionText(captionOf(node.id)),
    color: node.color,
    bytes: isCard || showsHeat ? (bytes ?? null) : null,
    heat: showsHeat ? heatOf(bytes) : null,
    rows: isCard ? null : (previewOf(node.id) ?? NO_ROWS),
    font: useFont.getState(),
    theme,
  }
}

const sprites = new Sprites()
const sources = [useSessions, useCaptions, useDetail, usePreviews, useMemory, useFont]
for (const source of [useLayout, useSelection, useTheme, ...sources]) source.subscribe(sprites.invalidate)

/** Draws every terminal in view that no xterm is showing, as a preview or a card. */
export const terminalPainter: MapPainter<CanvasNode> = {
  sources,
  sourcesWhileMoving: [usePreviews],
  paint({ context, camera, theme }, nodes) {
    const { detail, drawn } = useDetail.getState()
    const terminals = nodes.filter(({ id }) => detail === 'card' || !drawn.has(id))
    sprites.beginFrame()
    const align = alignerNow()
    context.imageSmoothingEnabled = terminals.length <= MOST_FILTERED
    for (const node of terminals) {
      const rect = toScreen(camera, node)
      const image = sprites.get(
        node.id,
        () => lookOf(node, theme),
        () => !waitsForFocusedTerminal(node.id),
      )
      if (image) context.drawImage(image, align(rect.x), align(rect.y), align(rect.width), align(rect.height))
      else drawBox(context, rect, cornerRadius(camera.zoom), theme.muted, 0.1)
    }
    wantPreviews(detail === 'card' ? [] : terminals.map(({ id }) => id))
    return sprites.isBehind
  },
}
