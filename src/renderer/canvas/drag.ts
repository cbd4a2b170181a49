import type { PointerEvent as ReactPointerEvent } from 'react'
import type { Point } from '../state/geometry'

const THRESHOLD_PX = 3

interface DragSteps {
  start?(): void
  /** `delta` is in screen pixels, from where the pointer went down. */
  move(delta: Point, event: PointerEvent): void
  end?(): void
  /** The pointer came up without having moved. */
  click?(): void
}

/** Follows one pointer until it comes up, whatever it passes over. */
export function trackDrag(
  { clientX, clientY, pointerId, currentTarget }: ReactPointerEvent,
  steps: DragSteps,
): void {
  const tracking = new AbortController()
  const options = { signal: tracking.signal, capture: true }
  let hasMoved = false
  const onMove = (event: PointerEvent): void => {
    const delta = { x: event.clientX - clientX, y: event.clientY - clientY }
    if (!hasMoved && Math.hypot(delta.x, delta.y) < THRESHOLD_PX) return
    if (!hasMoved) {
      // Captured only now, or a plain click would lose its target.
      if (currentTarget.isConnected) currentTarget.setPointerCapture(pointerId)
      steps.start?.()
    }
    hasMoved = true
    steps.move(delta, event)
  }
  const onUp = (): void => {
    tracking.abort()
    if (hasMoved) steps.end?.()
    else steps.click?.()
  }
  addEventListener('pointermove', onMove, options)
  addEventListener('pointerup', onUp, options)
  addEventListener('pointercancel', onUp, options)
}
