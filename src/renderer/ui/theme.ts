import { create } from 'zustand'
import { type Scheme, schemeFor, type ThemeName, themeOf } from '../../shared/schemes'
import { defaultSettings, type Settings } from '../../shared/settings'

const TOKENS = [
  'ground',
  'dot',
  'surface',
  'border',
  'text',
  'muted',
  'accent',
  'waiting',
  'waiting-fill',
  'working',
  'sleeping',
  'failed',
  'teal',
  'violet',
  'pink',
  'sand',
  'slate',
] as const

/** The design tokens and the colour scheme, for what CSS does not draw: the 2D canvases and xterm. */
export type Theme = Record<(typeof TOKENS)[number] | 'terminal' | 'terminal-text' | 'match', string> & {
  name: ThemeName
  scheme: Scheme
}

export const fillOf = (theme: Theme, tone: (typeof TOKENS)[number]): string =>
  theme[tone === 'waiting' ? 'waiting-fill' : tone]

/** Behind text that was found. It goes by the scheme, since a dark scheme may be chosen for the light theme. */
const MATCH: Record<ThemeName, string> = { dark: '#5a4a1c', light: '#fbe7a6' }

const prefersDark = matchMedia('(prefers-color-scheme: dark)')
let chosen: Settings = defaultSettings
let previewed: Scheme | null = null

function applyTheme(): Theme {
  const root = document.documentElement
  const name = chosen.theme === 'system' ? (prefersDark.matches ? 'dark' : 'light') : chosen.theme
  const scheme = previewed ?? schemeFor(name, chosen)
  const terminal = { terminal: scheme.background, 'terminal-text': scheme.foreground }
  root.dataset.theme = name
  for (const [token, color] of Object.entries({ ...terminal, selection: scheme.selection }))
    root.style.setProperty(`--${token}`, color)
  const style = getComputedStyle(root)
  const colors = Object.fromEntries(
    TOKENS.map((token) => [token, style.getPropertyValue(`--${token}`).trim()]),
  )
  return { ...colors, ...terminal, match: MATCH[themeOf(scheme)], name, scheme } as Theme
}

export const useTheme = create<Theme>(applyTheme)

export function chooseTheme(settings: Settings): void {
  chosen = settings
  const next = applyTheme()
  if (JSON.stringify(next) !== JSON.stringify(useTheme.getState())) useTheme.setState(next)
}

/** Shows every terminal in a scheme without choosing it. `null` goes back to the chosen one. */
export function previewScheme(scheme: Scheme | null): void {
  previewed = scheme
  chooseTheme(chosen)
}

prefersDark.addEventListener('change', () => chooseTheme(chosen))
