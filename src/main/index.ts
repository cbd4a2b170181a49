import { join } from 'node:path'
import { app, dialog } from 'electron'
import { logUncaught } from '../core/diagnostics/log'
import { cliCommand } from '../core/hosts/own-command'
import { openInstallation } from '../core/installation'
import { electronDir, takeLock } from '../core/service/lock'
import { messageOf } from '../shared/errors'
import { openDesktop } from './desktop/desktop'
import { diskProblem } from './health/surroundings'
import { AppState } from './layout/app-state'
import { adoptLoginPath } from './pty-manager/login-path'
import { holdService } from './watcher/hold-service'

async function main(): Promise<void> {
  const appDir = join(import.meta.dirname, '../..')
  const installation = openInstallation(cliCommand(join(appDir, 'bin/tundra.js')), process.env, {
    connectsOnDemand: false,
    appDir,
  })
  const { dataDir, log } = installation
  logUncaught(log)
  // The single-instance lock lives here, so each data dir has its own app.
  app.setPath('userData', electronDir(dataDir))
  if (!app.requestSingleInstanceLock()) {
    // A lock that cannot be written looks like one that another instance holds.
    const problem = diskProblem(dataDir)
    if (problem) throw new Error(`${problem.title}: ${dataDir}`)
    return app.exit()
  }
  app.commandLine.appendSwitch('js-flags', '--expose-gc')
  // The app makes no request, so a process for the network is 10 MB for nothing.
  app.commandLine.appendSwitch('enable-features', 'NetworkServiceInProcess2')
  // TERM is set when a terminal started us, with the user's own PATH. The shell starts before Chromium's helpers
  // do, or a daemon from the user's profile would inherit their channels (see `withoutDescriptors`).
  const pathReady = process.env.TERM ? Promise.resolve() : adoptLoginPath()
  // A launch that comes while this one waits for the watcher may name a folder to open.
  const launches = [process.argv]
  const remember = (_event: unknown, argv: string[]): void => void launches.push(argv)
  app.on('second-instance', remember)
  // The watcher hands over while Chromium starts.
  const [release] = await Promise.all([takeLock(installation, 'app'), app.whenReady()])
  app.off('second-instance', remember)
  const state = new AppState(installation)
  const held = holdService(installation, { role: 'app', release, state, pathReady })
  openDesktop({ installation, state, held, launches })
  // This runs while the page loads.
  void held.service.start()
}

main().catch((error: unknown) => {
  console.error(`Tundra could not start: ${messageOf(error)}`)
  dialog.showErrorBox('Tundra could not start', messageOf(error))
  app.exit(1)
})
