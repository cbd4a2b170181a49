import { type Look, paintTerminal } from './paint-terminal'

/** Painting text is slow, so only this much of a frame goes to it. Stale sprites stand in meanwhile. */
const BUDGET_MS = 5

interface Sprite {
  look: Look
  image: ImageBitmap
  /** The last frame that asked for it, and the last in which its look was known to be right. */
  usedIn: number
  checkedIn: number
}

const isSame = (a: Look, b: Look): boolean =>
  (Object.keys(b) as (keyof Look)[]).every((key) => a[key] === b[key])

const easel = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true })!

function paint(look: Look): ImageBitmap {
  const pixels = (length: number): number => Math.max(1, Math.round(length * devicePixelRatio))
  Object.assign(easel.canvas, { width: pixels(look.width), height: pixels(look.height) })
  easel.reset()
  easel.scale(devicePixelRatio, devicePixelRatio)
  paintTerminal(easel, look)
  return easel.canvas.transferToImageBitmap()
}

/** Each visible terminal's picture, painted once and then only copied while the camera moves. */
export class Sprites {
  private readonly byId = new Map<string, Sprite>()
  private frame = 0
  private changedIn = 0
  private spentMs = 0
  /** Whether the last frame left something to paint. */
  isBehind = false

  /** Something that a look depends on has changed. Until then, no look is worked out again. */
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
