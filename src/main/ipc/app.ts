import { existsSync } from 'node:fs'
import { app, clipboard, Menu, shell } from 'electron'
import { settingsPath } from '../../core/storage/settings-file'
import { checkTmux } from '../../core/tmux/version'
import type { Handlers } from '../../shared/bridge'
import type { Readiness } from '../../shared/bridge/app'
import { messageOf } from '../../shared/errors'
import { LOCAL_HOST } from '../../shared/session'
import { adoptLoginPath } from '../app/login-path'
import { installMenu } from '../app/menu'
import type { PolicyRunner } from '../policies/runner'
import type { Services } from '../services'

async function connect({ installation, connections, monitor }: Services): Promise<Readiness> {
  const { local } = installation
  const connection = connections.get(LOCAL_HOST)
  try {
    if (!connection.isConnected) {
      // TERM is set when a terminal started us, with the user's own PATH.
      if (!process.env.TERM || !(await checkTmux(local)).ok) await adoptLoginPath()
      const tmux = await checkTmux(local)
      if (!tmux.ok) return tmux
      await connection.connect()
    }
    await monitor.refresh(LOCAL_HOST)
    return { ok: true, home: (await local.info()).home }
  } catch (error) {
    return { ok: false, problem: messageOf(error), installCommand: null }
  }
}

export function appHandlers(
  services: Services,
  runner: PolicyRunner,
  cancelQuit: () => void,
): Handlers['app'] {
  const { window, events, outbox, memory, state } = services
  return {
    connect: () => connect(services),
    ready() {
      outbox.open()
      events.app.onWindowVisible(window.isVisible() && !window.isMinimized())
      events.sessionMemory.onSample(memory.latest)
    },
    async quit({ sleepIdle }) {
      if (sleepIdle) {
        await runner.freeBeforeQuitting()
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

export function settingsHandlers({ settings, installation }: Services): Handlers['settings'] {
  return {
    get: () => settings.value,
    set: (key, value) => settings.set(key, value),
    async openFile() {
      const path = settingsPath(installation.dataDir)
      if (!existsSync(path)) await settings.set('theme', settings.value.theme)
      const problem = await shell.openPath(path)
      if (problem) throw new Error(`${path} could not be opened: ${problem}`)
    },
  }
}
