import { join } from 'node:path'
import {
  app,
  BrowserWindow,
  nativeImage,
  nativeTheme,
  type Rectangle,
  screen,
  type WebContents,
} from 'electron'
import type { AppState } from '../layout/app-state'
import type { Log } from '../../core/diagnostics/log'

const DEFAULT_SIZE = { width: 1400, height: 860 }
const ICON_FILE = join(import.meta.dirname, '../../assets/icon.png')
/** X11 drops an icon that is too large for one request. */
const ICON_WIDTH = 128
const BOUNDS_SAVE_DELAY_MS = 300
/** Keeps a page that crashes as it loads from spinning. */
const RELOAD_DELAY_MS = 250

/** A place on a display that has since been unplugged is no use. */
function isReachable(bounds: Rectangle): boolean {
  const { x, y, width, height } = screen.getDisplayMatching(bounds).workArea
  return (
    bounds.x < x + width &&
    bounds.x + bounds.width > x &&
    bounds.y < y + height &&
    bounds.y + bounds.height > y
  )
}

function rememberBounds(window: BrowserWindow, state: AppState): void {
  let timer: NodeJS.Timeout | undefined
  const save = (): void => {
    clearTimeout(timer)
    if (window.isDestroyed()) return
    const maximized = window.isMaximized()
    const bounds = (maximized && state.value.window) || window.getNormalBounds()
    state.update({ window: { ...bounds, maximized } })
  }
  const saveSoon = (): void => {
    clearTimeout(timer)
    timer = setTimeout(save, BOUNDS_SAVE_DELAY_MS)
  }
  window.on('resize', saveSoon).on('move', saveSoon).on('close', save)
}

function lockDown(contents: WebContents): void {
  contents.on('will-navigate', (event) => {
    if (event.url !== contents.getURL()) event.preventDefault()
  })
  contents.setWindowOpenHandler(() => ({ action: 'deny' }))
  contents.session.setPermissionRequestHandler((_contents, _permission, grant) => grant(false))
  // Settings lists the installed fonts.
  contents.session.setPermissionCheckHandler(
    (asker, permission) => asker === contents && permission === 'local-fonts',
  )
  // The spell checker would download dictionaries.
  contents.session.setSpellCheckerLanguages([])
  contents.session.setSpellCheckerEnabled(false)
}

/** With no GPU, smoothing a picture that is stretched over the window takes half of a frame. */
function spareTheProcessor(contents: WebContents, log: Log): void {
  contents.on('did-finish-load', () => {
    if (!app.getGPUFeatureStatus().gpu_compositing.startsWith('enabled'))
      contents.insertCSS(':root { --stretching: pixelated }').catch(log.warn)
  })
}

export function createWindow(state: AppState, log: Log): BrowserWindow {
  const { maximized = false, ...bounds } = state.value.window ?? {}
  const window = new BrowserWindow({
    ...(state.value.window && isReachable(state.value.window) ? bounds : DEFAULT_SIZE),
    minWidth: 640,
    minHeight: 420,
    title: 'Tundra',
    icon: nativeImage.createFromPath(ICON_FILE).resize({ width: ICON_WIDTH }),
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#0e1013' : '#f3f4f6',
    titleBarStyle: process.platform === 'darwin' ? 'hiddenInset' : 'default',
    webPreferences: {
      preload: join(import.meta.dirname, '../preload/index.cjs'),
      contextIsolation: true,
      sandbox: true,
      nodeIntegration: false,
      spellcheck: false,
    },
  })
  // A window manager may drop a request to maximise a window that it has not yet taken on.
  window.webContents.once('dom-ready', () => {
    if (maximized) window.maximize()
    rememberBounds(window, state)
  })
  lockDown(window.webContents)
  spareTheProcessor(window.webContents, log)
  window.webContents.on('render-process-gone', (_event, { reason }) => {
    log.warn(`The renderer is gone (${reason})`)
    setTimeout(() => window.isDestroyed() || window.webContents.reload(), RELOAD_DELAY_MS)
  })
  return window
}

export function loadPage(window: BrowserWindow): Promise<void> {
  const devServer = import.meta.env.DEV && process.env.ELECTRON_RENDERER_URL
  return devServer
    ? window.loadURL(devServer)
    : window.loadFile(join(import.meta.dirname, '../renderer/index.html'))
}

export function bringToFront(window: BrowserWindow): void {
  if (window.isMinimized()) window.restore()
  window.show()
  window.focus()
}
