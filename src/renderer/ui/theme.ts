import { create } from 'zustand'
import type { Settings } from '../../shared/settings'

const TOKENS = [
  'ground',
  'dot',
  'surface',
  'terminal',
  'terminal-text',
  'selection',
  'match',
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

/** The design tokens, for what CSS does not draw: the 2D canvases and xterm. */
export type Theme = Record<(typeof TOKENS)[number], string> & { name: string; ansi: string[] }

export const fillOf = (theme: Theme, tone: (typeof TOKENS)[number]): string =>
  theme[tone === 'waiting' ? 'waiting-fill' : tone]

const prefersDark = matchMedia('(prefers-color-scheme: dark)')
let chosen: Settings['theme'] = 'system'

function applyTheme(): Theme {
  const root = document.documentElement
  const name = chosen === 'system' ? (prefersDark.matches ? 'dark' : 'light') : chosen
  root.dataset.theme = name
  const style = getComputedStyle(root)
  const read = (token: string): string => style.getPropertyValue(`--${token}`).trim()
  const colors = Object.fromEntries(TOKENS.map((token) => [token, read(token)]))
  return { ...colors, name, ansi: Array.from({ length: 16 }, (_, at) => read(`ansi-${at}`)) } as Theme
}

export const useTheme = create<Theme>(applyTheme)

export function chooseTheme(theme: Settings['theme']): void {
  chosen = theme
  const next = applyTheme()
  if (next.name !== useTheme.getState().name) useTheme.setState(next)
}

prefersDark.addEventListener('change', () => chooseTheme(chosen))
