import { create } from 'zustand'
import type { Size } from '../../../shared/geometry'
import { bundledFontCell } from '../../../shared/cells'
import { defaultSettings } from '../../../shared/settings'
import { useSettings } from '../../state/settings'
import { showNotice, withdrawNotice } from '../../ui/notices'

const BUNDLED = '"JetBrains Mono Variable"'
/** terminal.css declares it. The browser loads it when the first of its symbols is drawn. */
const SYMBOLS = '"Nerd Font Symbols"'

export interface Font {
  family: string
  size: number
  lineHeight: number
  hasLigatures: boolean
  cell: Size
}

export const useFont = create<Font>(() => ({
  family: BUNDLED,
  size: 13,
  lineHeight: 1,
  hasLigatures: false,
  cell: bundledFontCell(13),
}))

/** A font's name as CSS. Chromium knows `monospace` only without quotes. */
const cssName = (name: string): string =>
  name.toLowerCase() === 'monospace' ? name : `"${name.replace(/[^\p{L}\p{N} ._+-]/gu, '')}"`

const context = new OffscreenCanvas(1, 1).getContext('2d')!

function measure(text: string, family: string, size = 100): TextMetrics {
  context.font = `${size}px ${family}`
  return context.measureText(text)
}

/** A font that is missing leaves the text to the next one in the list, whichever that is. */
function isInstalled(name: string): boolean {
  const widthOver = (next: string): number => measure('Wil0', `${cssName(name)}, ${next}`).width
  return widthOver(BUNDLED) === widthOver('"Inter Variable"')
}

export function isMonospaced(name: string): boolean {
  const widthOf = (letter: string): number => measure(letter, `${cssName(name)}, "Inter Variable"`).width
  return widthOf('i') === widthOf('W')
}

function warnIfMissing(name: string): void {
  if (name === defaultSettings.fontFamily || isInstalled(name)) return withdrawNotice('font')
  showNotice({
    key: 'font',
    tone: 'warning',
    title: `The font “${name}” is not installed`,
    detail: `Terminals use ${defaultSettings.fontFamily} instead. If you have just installed it, start Tundra again.`,
  })
}

/** Measures as xterm does, so that a terminal's size is known before, and without, an xterm. */
function measureFont(): void {
  const { fontFamily, fontSize: size, lineHeight, fontLigatures: hasLigatures } = useSettings.getState()
  const chosen = fontFamily === defaultSettings.fontFamily ? [] : [cssName(fontFamily)]
  const family = [...chosen, BUNDLED, SYMBOLS, 'monospace'].join(', ')
  const { width, fontBoundingBoxAscent, fontBoundingBoxDescent } = measure('W', family, size)
  const pixels = Math.ceil((fontBoundingBoxAscent + fontBoundingBoxDescent) * devicePixelRatio)
  const cell = { width, height: Math.floor(pixels * lineHeight) / devicePixelRatio }
  document.documentElement.toggleAttribute('data-ligatures', hasLigatures)
  document.documentElement.style.setProperty('--cell-width', `${width}px`)
  useFont.setState({ family, size, lineHeight, hasLigatures, cell })
}

/** Rows are whole device pixels, so their height differs between displays. */
function measureOnEachDisplay(): void {
  measureFont()
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener('change', measureOnEachDisplay, {
    once: true,
  })
}

const FONT_SETTINGS = ['fontFamily', 'fontSize', 'lineHeight', 'fontLigatures'] as const

export async function followFont(): Promise<void> {
  // xterm measures each character only once, so all of the font's files must be loaded before the first is
  // drawn.
  const faces = [...document.fonts].filter(({ family }) => family.includes('JetBrains'))
  await Promise.all([...faces.map((face) => face.load()), document.fonts.load('12px "Inter Variable"')])
  measureOnEachDisplay()
  warnIfMissing(useSettings.getState().fontFamily)
  useSettings.subscribe((now, before) => {
    if (FONT_SETTINGS.some((key) => now[key] !== before[key])) measureFont()
    if (now.fontFamily !== before.fontFamily) warnIfMissing(now.fontFamily)
  })
  // A preview is a picture, so it must be painted again once the symbols have come.
  const symbols = [...document.fonts].find(({ family }) => SYMBOLS.includes(family))
  void symbols?.loaded.then(measureFont)
}
