import { setTimeout as delay } from 'node:timers/promises'
import { _electron, type ElectronApplication, type Page } from '@playwright/test'
import { mustDisableSandbox } from '../../scripts/setup/electron.mjs'
import { processesOf } from '../../src/core/testing/sandbox'
import { endWatchers, watchersOf } from '../../src/core/testing/watcher'
import { killProcesses, processTree } from './process-tree'
import type { ScratchHome } from './scratch-home'
import type { RunningSubject } from './subject'

const windowSize = { width: 1400, height: 860 }
const stepTimeoutMs = 180_000
// Quitting can hang on a dialog.
const quitTimeoutMs = 3000

// tsx wraps named functions in calls to `__name`, those that Playwright sends to the page included.
export const defineNameWrapper = 'void (globalThis.__name = (target) => target)'

export interface LaunchOptions {
  /** The app's main script, or the folder with its package.json. */
  entry: string
  /** Is removed on close. */
  home: ScratchHome
  /** Processes of the subject that do not descend from Electron, such as a tmux server. */
  daemonIds?: () => number[]
  /** Resolves when the scene is on show. */
  prepare: (page: Page) => Promise<void>
}

export interface RunningElectron extends Omit<RunningSubject, 'terminal' | 'type' | 'screenOf'> {
  app: ElectronApplication
  /** Ends Electron alone, and leaves its home and daemons to the next launch. `whileWatched` keeps the watcher. */
  quit: (whileWatched?: () => Promise<void>) => Promise<void>
}

export async function launchElectron(options: LaunchOptions): Promise<RunningElectron> {
  const { entry, home, daemonIds, prepare } = options
  let app: ElectronApplication | undefined
  let electronId: number | undefined

  const processIds = (): number[] =>
    processTree([...(electronId ? [electronId] : []), ...(daemonIds?.() ?? [])])

  const inHome = { processes: () => processesOf(home.root) }

  function destroy(): void {
    // The watcher goes first, or it would start the tmux server again.
    killProcesses([...watchersOf(inHome), ...processIds(), ...inHome.processes()])
    home.remove()
  }

  async function close(): Promise<void> {
    // Listed first: once Electron is gone, its orphans are in nobody's tree.
    const started = processIds()
    await Promise.race([app?.close(), delay(quitTimeoutMs, undefined, { ref: false })])
    await endWatchers(inHome)
    killProcesses(processTree(started))
    destroy()
    process.off('exit', destroy)
  }

  async function quit(whileWatched = () => endWatchers(inHome)): Promise<void> {
    await app?.close()
    await whileWatched()
    process.off('exit', destroy)
  }

  process.once('exit', destroy)
  try {
    const args = [entry, ...(mustDisableSandbox() ? ['--no-sandbox'] : [])]
    app = await _electron.launch({ args, env: home.env, cwd: home.env.HOME, timeout: stepTimeoutMs })
    electronId = app.process().pid
    // Its pid may go to another process.
    app.process().once('exit', () => (electronId = undefined))
    const page = await app.firstWindow({ timeout: stepTimeoutMs })
    page.setDefaultTimeout(stepTimeoutMs)
    await app.evaluate(
      ({ BrowserWindow }, size) => BrowserWindow.getAllWindows()[0]?.setBounds(size),
      windowSize,
    )
    await page.waitForLoadState()
    await prepare(page)
    await page.evaluate(defineNameWrapper)
    return { app, page, home, processIds, close, quit }
  } catch (error) {
    await close()
    throw error
  }
}
