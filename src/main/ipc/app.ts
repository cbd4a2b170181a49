import { app, clipboard, Menu, shell } from 'electron'
import type { Handlers } from '../../shared/bridge'
import { installMenu } from '../app/menu'
import type { PolicyRequests } from '../policies/requests'
import type { Services } from '../services'

export function appHandlers(
  services: Services,
  policies: PolicyRequests,
  { connect, cancelQuit }: Pick<Handlers['app'], 'connect' | 'cancelQuit'>,
): Handlers['app'] {
  const { window, events, outbox, memory, state } = services
  return {
    connect,
    ready() {
      outbox.open()
      events.app.onWindowVisible(window.isVisible() && !window.isMinimized())
      events.sessionMemory.onSample(memory.latest)
    },
    async quit({ sleepIdle }) {
      if (sleepIdle) {
        await policies.freeBeforeQuitting()
        state.update({ quitExplained: true })
      }
      setImmediate(() => app.quit())
    },
    cancelQuit,
    openLink: (url) => shell.openExternal(url),
    readClipboard: async () => clipboard.readText(),
    writeClipboard: async (text) => clipboard.writeText(text),
    setMenu: (items) => installMenu(window, items, events.app.onMenuCommand),
    showMenu: (point) => Menu.getApplicationMenu()?.popup({ window, ...point }),
  }
}
