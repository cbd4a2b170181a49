import { create } from 'zustand'
import { checkSettings, defaultSettings, type Settings } from '../../shared/settings'
import { chooseTheme } from '../ui/theme'
import { tundra } from './bridge'
import { activeWorkspace, useLayout } from './layout'

export const useGlobalSettings = create<Settings>(() => defaultSettings)

/** The global settings with the open workspace's overrides. */
export const useSettings = create<Settings>(() => defaultSettings)

function combine(): void {
  const settings = { ...useGlobalSettings.getState(), ...checkSettings(activeWorkspace().settings).values }
  useSettings.setState(settings)
  chooseTheme(settings)
}

export async function followSettings(): Promise<void> {
  useGlobalSettings.subscribe(combine)
  useLayout.subscribe((now, before) => {
    if (now.workspaces[now.activeId]?.settings !== before.workspaces[before.activeId]?.settings) combine()
  })
  tundra.settings.onChanged((settings) => useGlobalSettings.setState(settings))
  useGlobalSettings.setState(await tundra.settings.get())
}
