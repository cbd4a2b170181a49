import { app, type BrowserWindow } from 'electron'
import pTimeout from 'p-timeout'
import { LAST_STEPS_MS } from '../../core/service/lock'
import type { AppState } from '../layout/app-state'
import type { Log } from '../../core/diagnostics/log'

/** Long enough to read the explanation, and short enough not to hold up a shutdown. */
const EXPLANATION_MS = 8000

export interface QuitSteps {
  hasLiveSessions(): boolean
  keepsWatching(): boolean
  explain(): void
  /** Runs after the window has closed and sent its last changes. */
  finish(): Promise<unknown>
  /** Runs last, even if `finish` failed, since an open pty hangs the exit. */
  closePtys: () => Promise<void>
}

/** Returns the function that calls off a quit whose explanation is still showing. */
export function handleQuit(window: BrowserWindow, state: AppState, log: Log, steps: QuitSteps): () => void {
  let isQuitting = false
  let timer: NodeJS.Timeout | undefined

  window.on('close', (event) => {
    if (isQuitting) return
    event.preventDefault()
    if (process.platform === 'darwin') window.hide()
    else setImmediate(() => app.quit())
  })

  app.on('before-quit', (event) => {
    const { quitExplained, watcherExplained } = state.value
    const isExplained = steps.keepsWatching() ? watcherExplained : quitExplained
    if (isExplained || !steps.hasLiveSessions()) return void (isQuitting = true)
    event.preventDefault()
    state.update({ quitExplained: true, watcherExplained: watcherExplained || steps.keepsWatching() })
    steps.explain()
    timer = setTimeout(() => app.quit(), EXPLANATION_MS)
  })

  // Every time: a second request to quit must not cut the last writes short.
  app.on('will-quit', (event) => {
    event.preventDefault()
    // A launch from now on opens a window of its own, and waits for the service.
    app.releaseSingleInstanceLock()
    const lastSteps = Promise.allSettled([steps.finish(), state.saved]).then(steps.closePtys)
    void pTimeout(lastSteps, {
      milliseconds: LAST_STEPS_MS,
      message: 'The last writes before quitting did not finish',
    })
      .catch(log.warn)
      .then(() => app.exit())
  })

  return () => clearTimeout(timer)
}
