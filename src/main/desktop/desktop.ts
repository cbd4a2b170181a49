import { existsSync, rmSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { app, nativeTheme } from 'electron'
import type { Installation } from '../../core/installation'
import { isLive } from '../../core/sessions/session'
import type { AppState } from '../layout/app-state'
import type { Service } from '../service'
import { desktopHandlers } from './handlers'
import { sendNotifications } from './notifications'
import { Page } from './page'
import { handleQuit } from './quit'
import { bringToFront, createWindow, loadPage } from './window'

function noteCrashes({ dataDir, log }: Installation): void {
  const mark = join(dataDir, 'app-running')
  if (existsSync(mark)) log.warn('The last run of the app was killed or crashed')
  writeFile(mark, '').catch(log.warn)
  process.on('exit', () => rmSync(mark, { force: true }))
}

/** Opens the window, whose page is one of the service's clients. */
export function openDesktop({
  installation,
  state,
  service,
}: {
  installation: Installation
  state: AppState
  service: Service
}): void {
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
    explain: () => events.app.onFirstQuit(),
    finish: () => service.dispose(),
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
  openFolderIn(process.argv)
  // A reload or a quit during loading rejects this too.
  loadPage(window).catch(log.warn)
}
