import { existsSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { app, type BrowserWindow, clipboard, dialog, Menu, shell } from 'electron'
import type { Installation } from '../../core/installation'
import { plainLog } from '../../core/output/read'
import { writeAtomically } from '../../core/storage/files'
import { settingsPath } from '../../core/storage/settings-file'
import type { AppState } from '../layout/app-state'
import { exportLayout, importLayout } from '../layout/transfer'
import type { Service } from '../service'
import { readSchemeFile } from '../settings/scheme-file'
import { installMenu } from './menu'
import type { DesktopEvents, DesktopHandlers } from './page'

const filters = [{ name: 'Tundra layout', extensions: ['json'] }]

interface Parts {
  installation: Installation
  window: BrowserWindow
  events: DesktopEvents
  state: AppState
  service: Service
  cancelQuit: () => void
}

/** The calls that need the desktop: its dialogs, clipboard and menus. */
export function desktopHandlers({
  installation,
  window,
  events,
  state,
  service,
  cancelQuit,
}: Parts): DesktopHandlers {
  const { settings, workspaces, requests } = service
  const { monitor } = service.sessions
  return {
    app: {
      async quit({ sleepIdle }) {
        if (sleepIdle) {
          await requests.freeBeforeQuitting()
          state.update({ quitExplained: true })
        }
        setImmediate(() => app.quit())
      },
      cancelQuit,
      openLink: (url) => shell.openExternal(url),
      readClipboard: async () => clipboard.readText(),
      paste: () => window.webContents.paste(),
      writeClipboard: async (text) => clipboard.writeText(text),
      setMenu: (items) => installMenu(window, items, events.app.onMenuCommand),
      showMenu: (point) => Menu.getApplicationMenu()?.popup({ window, ...point }),
    },
    settings: {
      async openFile() {
        const path = settingsPath(installation.dataDir)
        if (!existsSync(path)) await settings.set('theme', settings.value.theme)
        const problem = await shell.openPath(path)
        if (problem) throw new Error(`${path} could not be opened: ${problem}`)
      },
      async importScheme() {
        // Ghostty's themes have no extension, and live in a hidden folder.
        const [path] = (
          await dialog.showOpenDialog(window, {
            title: 'Import an iTerm2 or a Ghostty colour scheme',
            properties: ['openFile', 'showHiddenFiles'],
          })
        ).filePaths
        if (!path) return null
        const { name, scheme } = await readSchemeFile(path)
        await settings.set('importedSchemes', { ...settings.value.importedSchemes, [name]: scheme })
        return { name, scheme }
      },
    },
    output: {
      async save(id) {
        const session = monitor.require(id)
        const defaultPath = `${session.summary.name.replace(/[^\p{L}\p{N}]+/gu, '-')}.txt`
        const { filePath } = await dialog.showSaveDialog(window, { defaultPath })
        if (filePath) await writeFile(filePath, plainLog(session))
        return Boolean(filePath)
      },
    },
    workspaces: {
      storeCamera: (id, camera) => workspaces.storeCamera(id, camera),
      storeCell: (id, cell) => state.storeCell(id, cell),
      async exportToFile(workspace) {
        const defaultPath = `${workspace.name.replaceAll('/', '-')}.tundra.json`
        const { filePath } = await dialog.showSaveDialog(window, { defaultPath, filters })
        if (filePath)
          await writeAtomically(
            filePath,
            exportLayout(workspace, (id) => monitor.get(id)),
          )
        return Boolean(filePath)
      },
      async importFromFile() {
        const [path] = (await dialog.showOpenDialog(window, { filters, properties: ['openFile'] })).filePaths
        return path ? importLayout(service, path) : null
      },
    },
    attention: {},
  }
}
