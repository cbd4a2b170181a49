import { existsSync } from 'node:fs'
import { shell } from 'electron'
import { settingsPath } from '../../core/storage/settings-file'
import type { Handlers } from '../../shared/bridge'
import type { Services } from '../services'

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
