import { type BrowserWindow, ipcMain, type WebContents } from 'electron'
import type { Installation } from '../../core/installation'
import { type EventsOf, eventsOf, type HandlersOf, mapContracts, serviceContract } from '../../shared/bridge'
import type { Answer } from '../../shared/bridge/declare'
import { desktopContract } from '../../shared/bridge/desktop'
import type { Line } from '../clients/client'
import { type Dispatch, dispatcher } from '../ipc/dispatch'
import type { Service } from '../service'
import { rendererMemory } from './renderer-memory'

export type DesktopEvents = EventsOf<typeof desktopContract>
export type DesktopHandlers = HandlersOf<typeof desktopContract>

/** Electron's transport. Each load of the window's page is a new client of the service. */
export class Page {
  readonly events: DesktopEvents
  private line: Line
  private waiting: (() => void)[] = []

  constructor(
    private readonly window: BrowserWindow,
    private readonly service: Service,
    private readonly installation: Installation,
  ) {
    this.events = eventsOf(desktopContract, this.send)
    this.line = this.connect()
    const reconnect = (): void => {
      this.line.close()
      this.line = this.connect()
    }
    window.webContents.on('did-navigate', reconnect).on('render-process-gone', (_event, { reason }) => {
      reconnect()
      const detail = `The cause: ${reason}. No terminal was affected.`
      service.clients.notify({
        key: 'renderer',
        tone: 'warning',
        title: 'The window crashed, and was loaded again',
        detail,
      })
    })
    const show = (): void => this.events.app.onWindowVisible(true)
    const hide = (): void => this.events.app.onWindowVisible(false)
    window.on('show', show).on('restore', show).on('hide', hide).on('minimize', hide)
  }

  /** Runs this at once if the page is listening, and otherwise when it is. */
  whenReady(work: () => void): void {
    if (this.line.client.hasScreen) work()
    else this.waiting.push(work)
  }

  /** Answers the page's calls, and no other sender's. */
  serve(handlers: DesktopHandlers): void {
    const { window } = this
    const desktop = dispatcher(desktopContract, handlers, this.installation.log, (notice) =>
      this.line.client.events.app.onNotice(notice),
    )
    const listen = (dispatch: Dispatch, kind: string, channel: string): void => {
      const answer = async ({ sender }: { sender: WebContents }, args: unknown): Promise<Answer> =>
        window.isDestroyed() || sender === window.webContents
          ? dispatch(channel, args)
          : { ok: false, message: 'Unknown sender' }
      if (kind === 'call') ipcMain.handle(channel, answer)
      if (kind === 'message') ipcMain.on(channel, (event, args) => void answer(event, args))
    }
    mapContracts([serviceContract], ({ kind }, channel) =>
      listen((...call) => this.line.call(...call), kind, channel),
    )
    mapContracts([desktopContract], ({ kind }, channel) => listen(desktop, kind, channel))
    ipcMain.on('app.ready', () => {
      if (window.isDestroyed()) return
      this.events.app.onWindowVisible(window.isVisible() && !window.isMinimized())
      for (const work of this.waiting.splice(0)) work()
    })
  }

  private readonly send = (channel: string, payload: unknown): void => {
    const { window } = this
    if (!window.isDestroyed() && !window.webContents.isCrashed()) window.webContents.send(channel, payload)
  }

  private connect(): Line {
    const { window } = this
    return this.service.connect({
      send: this.send,
      isFocused: () => !window.isDestroyed() && window.isFocused(),
      memory: rendererMemory(window.webContents, this.installation.local),
    })
  }
}
