import { tundra } from '../../state/bridge'
import type { Command } from '../../state/commands'
import { activeWorkspace, updateWorkspace } from '../../state/layout'
import { showOverlay } from '../../ui/overlays'
import { useTheme } from '../../ui/theme'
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
