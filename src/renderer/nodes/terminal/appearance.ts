import type { ITerminalOptions } from '@xterm/xterm'
import { useSettings } from '../../state/settings'
import { useTheme } from '../../ui/theme'
import { useFont } from './metrics'

const NAMES = ['Black', 'Red', 'Green', 'Yellow', 'Blue', 'Magenta', 'Cyan', 'White']
const ANSI_KEYS = [...NAMES.map((name) => name.toLowerCase()), ...NAMES.map((name) => `bright${name}`)]

/** The xterm options that follow the settings and the theme. */
export function appearance(): ITerminalOptions {
  const { scrollbackLines, cursorStyle, cursorBlink, macOptionIsMeta } = useSettings.getState()
  const theme = useTheme.getState()
  const font = useFont.getState()
  return {
    fontFamily: font.family,
    fontSize: font.size,
    scrollback: scrollbackLines,
    cursorStyle,
    cursorBlink,
    macOptionIsMeta,
    // Otherwise bold black, as on a test runner's badges, is grey on a colour.
    drawBoldTextInBrightColors: false,
    theme: {
      ...Object.fromEntries(ANSI_KEYS.map((key, at) => [key, theme.ansi[at]])),
      background: theme.terminal,
      foreground: theme['terminal-text'],
      cursor: theme['terminal-text'],
      cursorAccent: theme.terminal,
      selectionBackground: theme.selection,
    },
  }
}
