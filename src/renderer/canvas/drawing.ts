import { type RefObject, useEffect, useRef } from 'react'
import type { Size } from '../state/geometry'

export interface Drawing {
  size(): Size
  /** Stores whose every change calls for a new frame. */
  sources: { subscribe(listener: () => void): () => void }[]
  /** Returns true if it has made do with what is on the canvas already. */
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
    const subscriptions = drawing.sources.map((source) => source.subscribe(request))
    draw()
    return () => {
      cancelAnimationFrame(frame)
      for (const unsubscribe of subscriptions) unsubscribe()
    }
  }, [drawing])
  return ref
}
