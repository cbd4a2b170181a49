import { type RefObject, useEffect, useRef } from 'react'
import { clamp, type Rect, type Size } from '../../shared/geometry'
import type { Source } from './node-kind'

export interface Drawing {
  size(): Size
  /** Stores whose every change calls for a new frame. */
  sources(): Source[]
  /** Returns true if the picture that is already on the canvas is good enough, so that nothing has to be drawn. */
  reuse?(canvas: HTMLCanvasElement): boolean
  /** Returns true if it needs another frame to finish. */
  draw(context: CanvasRenderingContext2D): boolean
}

/** Keeps a 2D canvas drawn, at most once a frame and never while nothing changes. Keep `drawing` stable. */
export function useDrawing(drawing: Drawing): RefObject<HTMLCanvasElement | null> {
  const ref = useRef<HTMLCanvasElement>(null)
  useEffect(() => {
    const canvas = ref.current!
    const context = canvas.getContext('2d', { alpha: false })!
    let frame = 0
    const draw = (): void => {
      frame = 0
      if (drawing.reuse?.(canvas)) return
      const size = drawing.size()
      const [width, height] = [
        Math.round(size.width * devicePixelRatio),
        Math.round(size.height * devicePixelRatio),
      ]
      if (canvas.width !== width || canvas.height !== height) {
        Object.assign(canvas, { width, height })
        Object.assign(canvas.style, { width: `${size.width}px`, height: `${size.height}px` })
      }
      context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0)
      if (drawing.draw(context)) request()
    }
    const request = (): void => void (frame ||= requestAnimationFrame(draw))
    const subscriptions = drawing.sources().map((source) => source.subscribe(request))
    draw()
    return () => {
      cancelAnimationFrame(frame)
      for (const unsubscribe of subscriptions) unsubscribe()
    }
  }, [drawing])
  return ref
}

export const cornerRadius = (zoom: number): number => clamp(8 * zoom, 2.5, 16)

/** A rounded box with a faint outline. `fill` is the opacity of its inside. */
export function drawBox(
  context: CanvasRenderingContext2D,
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

/**
 * Makes a function like `aligned` for use in a loop, because each read of devicePixelRatio is a call into the
 * browser.
 */
export function alignerNow(): (value: number) => number {
  const ratio = devicePixelRatio
  return (value) => Math.round(value * ratio) / ratio
}

/** Rounds to whole device pixels, where a copied image needs no filtering and stays sharp. */
export const aligned = (value: number): number => alignerNow()(value)
