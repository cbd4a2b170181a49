import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { outsideSessions } from '../core/hosts/containment'
import { findAppImage } from '../core/hosts/own-command'
import { type Context, currentFolder } from './context'

/** A missing library, or a sandbox that cannot start, ends Electron well within this time. */
const EARLY_EXIT_MS = 1000

function findElectron(appDir: string): string {
  if (!existsSync(join(appDir, 'out/main')))
    throw new Error(`The app is not built. Run npm start in ${appDir}`)
  const require = createRequire(join(appDir, 'package.json'))
  if (!existsSync(join(dirname(require.resolve('electron')), 'path.txt'))) {
    const script = join(appDir, 'scripts/fetch-electron.mjs')
    // Its progress goes to stderr, because with --json stdout holds one value.
    const { status } = spawnSync(process.execPath, [script], { stdio: ['ignore', 2, 2] })
    if (status !== 0)
      throw new Error(`Electron could not be fetched. If root installed Tundra, run as root: node ${script}`)
  }
  // Outside Electron, its package exports the path of the binary.
  return require('electron') as string
}

function appCommand(appDir: string): [string, ...string[]] {
  const appImage = findAppImage(process.env, process.execPath)
  // This process's mount goes away when it exits, so the app needs its own.
  if (appImage) return [appImage, '--app']
  // Chromium refuses to start its sandbox as root.
  const sandbox = process.getuid?.() === 0 ? ['--no-sandbox'] : []
  return [process.versions.electron ? process.execPath : findElectron(appDir), appDir, ...sandbox]
}

/** Starts the app, detached from this terminal. One that is already running comes to the front instead. */
export async function startApp(context: Context, folder: string | undefined): Promise<void> {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    throw new Error('There is no display to open the app on: neither DISPLAY nor WAYLAND_DISPLAY is set')
  }
  const [program, ...args] = outsideSessions('app', appCommand(context.appDir))
  if (folder) args.push(`--open=${folder}`)
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined }
  const logPath = join(context.installation().dataDir, 'launch.log')
  const log = openSync(logPath, 'w')
  const app = spawn(program, args, {
    env,
    cwd: currentFolder ?? '/',
    detached: true,
    stdio: ['ignore', 'ignore', log],
  })
  closeSync(log)

  const stillRunning = setTimeout(EARLY_EXIT_MS, [0], { ref: false })
  const [code, signal] = await Promise.race([once(app, 'exit'), stillRunning])
  app.unref()
  if (code === 0) return
  throw new Error(
    `The app stopped as it started (${signal ?? code}).\n${readFileSync(logPath, 'utf8').trim()}`,
  )
}
