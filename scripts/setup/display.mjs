import { ScriptFailure } from './script.mjs'
import { withVirtualDisplay } from './virtual-display.mjs'

function hasDisplay() {
  return process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY)
}

export function requireDisplay() {
  if (hasDisplay()) return
  throw new ScriptFailure('there is no display to open a window on (DISPLAY and WAYLAND_DISPLAY are unset)')
}

/**
 * Runs `task` on the user's display, or on a virtual one when there is none.
 * @template T
 * @param {(env: NodeJS.ProcessEnv) => Promise<T>} task is given the environment for its commands
 */
export function withAnyDisplay(task) {
  return hasDisplay() ? task(process.env) : withVirtualDisplay(task)
}
