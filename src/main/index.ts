import { join } from 'node:path'
import { app, dialog } from 'electron'
import { logUncaught } from '../core/diagnostics/log'
import { cliCommand } from '../core/hosts/own-command'
import { openInstallation } from '../core/installation'
import { messageOf } from '../shared/errors'
import { openDesktop } from './desktop/desktop'
import { diskProblem } from './health/surroundings'
import { AppState } from './layout/app-state'
import { adoptLoginPath } from './pty-manager/login-path'
import { createService } from './service'

async function main(): Promise<void> {
  const appDir = join(import.meta.dirname, '../..')
  const installation = openInstallation(cliCommand(join(appDir, 'bin/tundra.js')), process.env, {
    connectsOnDemand: false,
    appDir,
  })
  const { dataDir, log } = installation
  logUncaught(log)
  // The single-instance lock lives here, so each data dir has its own app.
  app.setPath('userData', join(dataDir, 'electron'))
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
  await app.whenReady()
  const state = new AppState(installation)
  const service = createService(installation, { state, pathReady })
  openDesktop({ installation, state, service })
  // This runs while the page loads.
  void service.start()
}

main().catch((error: unknown) => {
  console.error(`Tundra could not start: ${messageOf(error)}`)
  dialog.showErrorBox('Tundra could not start', messageOf(error))
  app.exit(1)
})
