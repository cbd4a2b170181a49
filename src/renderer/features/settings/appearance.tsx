import type { ReactNode } from 'react'
import { allSchemes, findScheme, type Scheme, type ThemeName, themeOf } from '../../../shared/schemes'
import { defaultSettings, type SettingKey, type Settings } from '../../../shared/settings'
import { isMonospaced } from '../../nodes/terminal/font'
import { tundra } from '../../state/bridge'
import type { Command } from '../../state/commands'
import { activeWorkspace, updateWorkspace } from '../../state/layout'
import { useSettings } from '../../state/settings'
import { showNotice, withdrawNotice } from '../../ui/notices'
import { pick } from '../../ui/pick'
import { previewScheme, useTheme } from '../../ui/theme'
import { Swatch } from './SchemeControls'

declare global {
  function queryLocalFonts(): Promise<{ family: string }[]>
}

/** Changes a setting where it takes effect: in the open workspace if that overrides it, and else everywhere. */
async function change(key: SettingKey, value: unknown): Promise<void> {
  const { id, settings } = activeWorkspace()
  if (key in settings) updateWorkspace(id, { settings: { ...settings, [key]: value } })
  else await tundra.settings.set(key, value)
}

/** Lets the user choose among the installed fonts whose letters are all of one width. */
export async function pickFont(): Promise<string | null> {
  const installed = new Set((await queryLocalFonts()).map(({ family }) => family))
  installed.delete(defaultSettings.fontFamily)
  const names = [...installed].filter(isMonospaced).sort((a, b) => a.localeCompare(b))
  return pick({
    title: 'Fonts',
    placeholder: 'Choose a font',
    choices: [
      {
        value: defaultSettings.fontFamily,
        title: defaultSettings.fontFamily,
        detail: 'Comes with Tundra',
        hint: sampleIn('var(--mono)'),
      },
      ...names.map((name) => ({ value: name, title: name, hint: sampleIn(JSON.stringify(name)) })),
    ],
  })
}

const sampleIn = (fontFamily: string): ReactNode => (
  <span className="muted" style={{ fontFamily }} aria-hidden>
    {'{ il1 O0 }'}
  </span>
)

async function chooseScheme(): Promise<void> {
  const theme = useTheme.getState().name
  const settings = useSettings.getState()
  const current = findScheme(settings[`${theme}Scheme`], settings.importedSchemes)?.[0]
  // The first is highlighted at once, so it must be the one that is showing.
  const rank = ([name, scheme]: [string, Scheme]): number =>
    name === current ? 0 : themeOf(scheme) === theme ? 1 : 2
  const choices = allSchemes(settings.importedSchemes)
    .sort((a, b) => rank(a) - rank(b))
    .map(([name, scheme]) => ({
      value: { name, scheme },
      title: name,
      detail: name === current ? 'In use' : '',
      keywords: themeOf(scheme),
      hint: <Swatch scheme={scheme} />,
    }))
  try {
    const chosen = await pick({
      title: 'Colour schemes',
      placeholder: `Choose a colour scheme for the ${theme} theme`,
      choices,
      preview: ({ scheme }) => previewScheme(scheme),
    })
    if (chosen) await change(`${theme}Scheme`, chosen.name)
  } finally {
    previewScheme(null)
  }
}

/** Asks for a file, and chooses its scheme for the theme that it suits. */
export async function importScheme(): Promise<void> {
  const imported = await tundra.settings.importScheme()
  if (!imported) return
  const theme = themeOf(imported.scheme)
  await change(`${theme}Scheme`, imported.name)
  showNotice({ tone: 'info', title: `“${imported.name}” is now the scheme of the ${theme} theme` })
}

function warnOfUnknownScheme(theme: ThemeName, settings: Settings): void {
  const key = `${theme}Scheme` as const
  if (findScheme(settings[key], settings.importedSchemes)) return withdrawNotice(key)
  showNotice({
    key,
    tone: 'warning',
    title: `There is no colour scheme “${settings[key]}”`,
    detail: `The ${theme} theme uses ${defaultSettings[key]} instead. Settings lists the schemes.`,
  })
}

export function followSchemes(): void {
  const choiceIn = ({ darkScheme, lightScheme, importedSchemes }: Settings): string =>
    JSON.stringify([darkScheme, lightScheme, Object.keys(importedSchemes)])
  const check = (settings: Settings): void => {
    warnOfUnknownScheme('dark', settings)
    warnOfUnknownScheme('light', settings)
  }
  check(useSettings.getState())
  useSettings.subscribe((now, before) => choiceIn(now) !== choiceIn(before) && check(now))
}

export const appearanceCommands: Command[] = [
  {
    id: 'switchTheme',
    title: 'Switch between the dark and light theme',
    run: () => change('theme', useTheme.getState().name === 'dark' ? 'light' : 'dark'),
  },
  { id: 'chooseScheme', title: 'Choose a colour scheme…', keywords: 'color theme', run: chooseScheme },
  {
    id: 'importScheme',
    title: 'Import a colour scheme…',
    keywords: 'color theme iTerm2 Ghostty',
    isDesktopOnly: true,
    run: importScheme,
  },
  {
    id: 'chooseFont',
    title: 'Choose a font…',
    async run() {
      const name = await pickFont()
      if (name) await change('fontFamily', name)
    },
  },
]
