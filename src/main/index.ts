import { join } from 'node:path'
import { app, dialog } from 'electron'
import { type Installation, openInstallation } from '../core/installation'
import { cliCommand } from '../core/own-command'
import { installCommand } from '../core/sessions/runtime'
import { isLive } from '../core/sessions/session'
import { messageOf } from '../shared/errors'
import { AppState } from './app/app-state'
import { startConnecting } from './app/connect'
import { logProblem, startLog } from './app/log'
import { adoptLoginPath } from './app/login-path'
import { handleQuit } from './app/quit'
import { relayChanges } from './app/relay'
import { bringToFront, createWindow, loadPage } from './app/window'
import { diskProblem } from './health/surroundings'
import { watchHealth } from './health/watch-health'
import { agentHandlers } from './ipc/agents'
import { appHandlers } from './ipc/app'
import { attentionHandlers } from './ipc/attention'
import { memoryHandlers } from './ipc/memory'
import { outputHandlers } from './ipc/output'
import { remoteHandlers } from './ipc/remote'
import { serveBridge } from './ipc/serve'
import { sessionHandlers } from './ipc/sessions'
import { settingsHandlers } from './ipc/settings'
import { terminalHandlers } from './ipc/terminal'
import { workspaceHandlers } from './ipc/workspaces'
import { Reclaimer } from './policies/reclaimer'
import { PolicyRequests } from './policies/requests'
import { PolicyRunner } from './policies/runner'
import { followHosts } from './remote/follow-hosts'
import { createServices } from './services'
import { trackPlacement } from './workspace/placement'

function openApp(installation: Installation, pathReady: Promise<void>): void {
  const state = new AppState(installation.dataDir)
  const window = createWindow(state)
  const services = createServices(installation, window, state)
  const { connections, events, ledger, monitor, outbox, workspaces } = services
  watchHealth(services)
  const reclaimer = new Reclaimer(services)
  const policies = new PolicyRequests(services, reclaimer)
  new PolicyRunner(services, reclaimer).start()
  relayChanges(services)
  trackPlacement(services)
  followHosts(services)

  const cancelQuit = handleQuit(window, state, {
    hasLiveSessions: () => monitor.all().some(isLive),
    explain: () => events.app.onFirstQuit(),
    finish: () => Promise.all([workspaces.saved, ledger.saved]).finally(() => connections.close()),
  })
  serveBridge(window, {
    app: appHandlers(services, policies, { connect: startConnecting(services, pathReady), cancelQuit }),
    settings: settingsHandlers(services),
    sessions: sessionHandlers(services, policies),
    terminal: terminalHandlers(services),
    sessionMemory: memoryHandlers(services, policies),
    output: outputHandlers(services),
    remote: remoteHandlers(services),
    workspaces: workspaceHandlers(services),
    agents: agentHandlers(services, policies),
    attention: attentionHandlers(services),
  })

  const openFolderIn = (argv: string[]): void => {
    const folder = argv.find((argument) => argument.startsWith('--open='))?.slice('--open='.length)
    if (!folder) return
    // This terminal takes the place of the one that a first run opens on.
    workspaces.isFirstRun = false
    outbox.post(() => events.app.onOpenFolder(folder))
  }
  app.on('activate', () => bringToFront(window))
  app.on('second-instance', (_event, argv) => {
    cancelQuit()
    events.app.onQuitCalledOff()
    bringToFront(window)
    openFolderIn(argv)
  })
  openFolderIn(process.argv)
  // A reload or a quit during loading rejects this too.
  loadPage(window).catch(logProblem)
}

async function main(): Promise<void> {
  const appDir = join(import.meta.dirname, '../..')
  const installation = openInstallation(cliCommand(join(appDir, 'bin/tundra.js')), process.env, {
    connectsOnDemand: false,
    appDir,
  })
  startLog(installation.dataDir)
  // The single-instance lock lives here, so each data dir has its own app.
  app.setPath('userData', join(installation.dataDir, 'electron'))
  if (!app.requestSingleInstanceLock()) {
    // A lock that cannot be written looks like one that another instance holds.
    const problem = diskProblem(installation.dataDir)
    if (problem) throw new Error(`${problem.title}: ${installation.dataDir}`)
    return app.exit()
  }
  // The app may have moved since the running sessions were given their `tundra`.
  installCommand(installation).catch(logProblem)
  app.commandLine.appendSwitch('js-flags', '--expose-gc')
  // The app makes no request, so a process for the network is 10 MB for nothing.
  app.commandLine.appendSwitch('enable-features', 'NetworkServiceInProcess2')
  // TERM is set when a terminal started us, with the user's own PATH. The shell starts before Chromium's helpers
  // do, or a daemon from the user's profile would inherit their channels (see `withoutDescriptors`).
  const pathReady = process.env.TERM ? Promise.resolve() : adoptLoginPath()
  await app.whenReady()
  openApp(installation, pathReady)
}

main().catch((error: unknown) => {
  console.error(`Tundra could not start: ${messageOf(error)}`)
  dialog.showErrorBox('Tundra could not start', messageOf(error))
  app.exit(1)
})
