import { existsSync } from 'node:fs'
import { rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { app, nativeTheme } from 'electron'
import type { Installation } from '../../core/installation'
import { isLive } from '../../core/model/session'
import type { AppState } from '../layout/app-state'
import { handOverToWatcher, type HeldService } from '../watcher/hold-service'
import { desktopHandlers } from './handlers'
import { sendNotifications } from './notifications'
import { Page } from './page'
import { handleQuit } from './quit'
import { bringToFront, createWindow, loadPage } from './window'

function noteCrashes({ dataDir, log }: Installation): void {
  const mark = join(dataDir, 'app-running')
  if (existsSync(mark)) log.warn('The last run of the app was killed or crashed')
  writeFile(mark, '').catch(log.warn)
  // Before the next launch can start, which it may while this one takes its last steps.
  app.once('will-quit', () => rm(mark, { force: true }).catch(log.warn))
}

/** Opens the window, whose page is one of the service's clients. */
export function openDesktop({
  installation,
  state,
  held,
  launches,
}: {
  installation: Installation
  state: AppState
  held: HeldService
  /** The command line of this launch, and of any that came since. */
  launches: string[][]
}): void {
  const { service } = held
  const { log } = installation
  const { settings, sessions, workspaces } = service
  nativeTheme.themeSource = settings.value.theme
  settings.on('changed', ({ theme }) => (nativeTheme.themeSource = theme))
  const window = createWindow(state, log)
  const page = new Page(window, service, installation)
  const { events } = page
  noteCrashes(installation)
  sendNotifications(window, events, service)

  const cancelQuit = handleQuit(window, state, log, {
    closePtys: () => installation.closePtys(),
    hasLiveSessions: () => sessions.monitor.all().some(isLive),
    keepsWatching: () => settings.value.keepWatchingAfterQuit,
    explain: () => events.app.onFirstQuit(),
    finish: () => handOverToWatcher(installation, held),
  })
  page.serve(desktopHandlers({ installation, window, events, state, service, cancelQuit }))

  const openFolderIn = (argv: string[]): void => {
    const folder = argv.find((argument) => argument.startsWith('--open='))?.slice('--open='.length)
    if (!folder) return
    // This terminal takes the place of the one that a first run opens on.
    workspaces.isFirstRun = false
    page.whenReady(() => events.app.onOpenFolder(folder))
  }
  app.on('activate', () => bringToFront(window))
  app.on('second-instance', (_event, argv) => {
    cancelQuit()
    events.app.onQuitCalledOff()
    bringToFront(window)
    openFolderIn(argv)
  })
  launches.forEach(openFolderIn)
  // A reload or a quit during loading rejects this too.
  loadPage(window).catch(log.warn)
}
