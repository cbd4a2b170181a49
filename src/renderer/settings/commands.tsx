import { tundra } from '../bridge'
import type { Command } from '../commands/registry'
import { showOverlay } from '../ui/overlays'
import { useTheme } from '../ui/theme'
import { activeWorkspace, updateWorkspace } from '../workspace/layout-store'
import { FIELD_GROUPS } from './fields'
import { SettingsDialog } from './SettingsDialog'

export const openSettings: Command = {
  id: 'settings',
  title: 'Settings…',
  keys: 'Mod+,',
  keywords: [
    'preferences',
    ...Object.values(FIELD_GROUPS).flatMap((fields) => fields.map(({ label }) => label)),
  ].join(' '),
  run: () => showOverlay('settings', (close) => <SettingsDialog close={close} />),
}

export const switchTheme: Command = {
  id: 'switchTheme',
  title: 'Switch between the dark and light theme',
  run() {
    const theme = useTheme.getState().name === 'dark' ? 'light' : 'dark'
    const { id, settings } = activeWorkspace()
    return 'theme' in settings
      ? updateWorkspace(id, { settings: { ...settings, theme } })
      : tundra.settings.set('theme', theme)
  },
}
