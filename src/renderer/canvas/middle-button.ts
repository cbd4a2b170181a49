import { THRESHOLD_PX } from './gestures'

/** A text field, or the text of the terminal that has the keyboard. */
const TAKES_PASTE = 'input, textarea, [data-takes-wheel=true]'

/** A program that tracks the mouse has its own use for the middle button while it has the keyboard. Shift overrides that. */
export function isForProgram({ target, shiftKey }: Pick<MouseEvent, 'target' | 'shiftKey'>): boolean {
  return !shiftKey && (target as Element).closest('[data-takes-wheel=true] .enable-mouse-events') !== null
}

/**
 * On Linux, Chromium pastes the primary selection into whatever has the keyboard when the middle button comes up,
 * wherever the pointer is. This allows that only for a click, without a drag, on what has the keyboard.
 */
export function guardMiddleClickPaste(signal: AbortSignal): void {
  const options = { signal, capture: true }
  let press: PointerEvent | null = null
  addEventListener(
    'pointerdown',
    (event) => {
      const mayPaste =
        event.button === 1 && (event.target as Element).closest(TAKES_PASTE) && !isForProgram(event)
      press = mayPaste ? event : null
    },
    options,
  )
  addEventListener(
    'pointermove',
    ({ clientX, clientY }) => {
      if (press && Math.hypot(clientX - press.clientX, clientY - press.clientY) >= THRESHOLD_PX) press = null
    },
    options,
  )
  addEventListener('mouseup', (event) => event.button === 1 && !press && event.preventDefault(), options)
}
