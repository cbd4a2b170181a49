import { EventEmitter } from 'node:events'
import { type FSWatcher, watch } from 'node:fs'
import { loadSettings, saveSetting, settingsPath } from '../../core/storage/settings-file'
import type { Notice } from '../../shared/notice'
import { defaultSettings, isSettingKey, problemWith, type Settings } from '../../shared/settings'

/** Editors save in several steps, so the file is read only once it has been still for this long. */
const SETTLE_MS = 80

/** The global settings, kept in step with a file that the user may edit by hand. */
export class SettingsStore extends EventEmitter<{ changed: [Settings] }> {
  value = defaultSettings
  private reported = ''
  private readonly watcher: FSWatcher
  private timer: NodeJS.Timeout | undefined

  constructor(
    private readonly dataDir: string,
    private readonly notify: (notice: Notice) => void,
  ) {
    super()
    this.reload()
    // The folder is watched, because editors replace the file.
    this.watcher = watch(dataDir, { persistent: false }, (_change, name) => {
      if (name !== 'settings.json') return
      clearTimeout(this.timer)
      this.timer = setTimeout(() => this.reload(), SETTLE_MS)
    })
  }

  dispose(): void {
    this.watcher.close()
    clearTimeout(this.timer)
  }

  async set(key: string, value: unknown): Promise<void> {
    const problem = problemWith(key, value)
    if (problem || !isSettingKey(key)) throw new Error(problem!)
    await saveSetting(this.dataDir, key, value)
    this.reload()
  }

  private reload(): void {
    const { settings, problems } = loadSettings(this.dataDir, this.value)
    const detail = problems.join('\n')
    if (detail && detail !== this.reported) {
      this.notify({
        key: 'settings',
        tone: 'warning',
        title: 'Check settings.json',
        detail: `${detail}\n${settingsPath(this.dataDir)}`,
      })
    }
    // A notice with the same key takes the warning's place, and goes by itself.
    if (!detail && this.reported)
      this.notify({ key: 'settings', tone: 'info', title: 'settings.json is in order again' })
    this.reported = detail
    if (JSON.stringify(settings) === JSON.stringify(this.value)) return
    this.value = settings
    this.emit('changed', settings)
  }
}
