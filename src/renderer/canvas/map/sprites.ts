import { shallow } from 'zustand/shallow'
import { type Look, paintTerminal } from './paint-terminal'

/** Painting text is slow, so only this much of a frame goes to it. Stale sprites stand in meanwhile. */
const BUDGET_MS = 5

/** Each visible terminal's picture, painted once and then only copied while the camera moves. */
export class Sprites {
  private current = new Map<string, { look: Look; image: OffscreenCanvas }>()
  private previous = this.current
  private spentMs = 0
  /** Whether the last frame left something to paint. */
  isBehind = false

  /** Sprites that the frame after this does not ask for are dropped. */
  beginFrame(): void {
    this.previous = this.current
    this.current = new Map()
    this.spentMs = 0
    this.isBehind = false
  }

  get(id: string, look: Look, mayPaint: boolean): OffscreenCanvas | undefined {
    let sprite = this.previous.get(id)
    if (!shallow(sprite?.look, look)) {
      if (mayPaint && this.spentMs < BUDGET_MS) sprite = { look, image: this.paint(look) }
      else this.isBehind = true
    }
    if (sprite) this.current.set(id, sprite)
    return sprite?.image
  }

  private paint(look: Look): OffscreenCanvas {
    const start = performance.now()
    const pixels = (length: number): number => Math.max(1, Math.round(length * devicePixelRatio))
    const image = new OffscreenCanvas(pixels(look.width), pixels(look.height))
    const context = image.getContext('2d', { willReadFrequently: true })!
    context.scale(devicePixelRatio, devicePixelRatio)
    paintTerminal(context, look)
    // Drawing is deferred until the pixels are needed, and it is the drawing that has to be timed.
    context.getImageData(0, 0, 1, 1)
    this.spentMs += performance.now() - start
    return image
  }
}
