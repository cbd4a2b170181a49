import { clamp, type Rect, type Size } from '../../../shared/geometry'
import { formatBytes } from '../../../shared/memory'
import type { Color } from '../../../shared/node-formats'
import { FRAME } from '../../../shared/cells'
import { cornerRadius } from '../../canvas/drawing'
import { ICONS, type Status } from '../../state/sessions'
import { fillOf, type Theme } from '../../ui/theme'
import { type CellColor, colorRuns, isBadge } from './color-runs'
import type { Font } from './font'
import { hasSymbol, separatorOutline } from './symbols'

type Context = OffscreenCanvasRenderingContext2D

/** Everything that decides how a terminal looks on the map. Sizes are in screen pixels. */
export interface Look extends Size, Status {
  zoom: number
  name: string
  /** The name is its program's own title. */
  isTitled: boolean
  /** Its branch and ports. */
  caption: string
  color: Color | null
  bytes: number | null
  /** `null` outside the heat view. */
  heat: number | null
  /** `null` for a card. */
  rows: string[] | null
  font: Font
  theme: Theme
}

/** A card that is lower than this has no line for a caption. */
export const SMALLEST_CAPTIONED_PX = 56

const uiFont = (weight: number, size: number): string => `${weight} ${size}px "Inter Variable", sans-serif`

function ellipsized(context: Context, text: string, room: number): string {
  const { width } = context.measureText(text)
  if (width <= room) return text
  const letters = Array.from(text)
  let length = Math.floor((letters.length * room) / width)
  while (length > 0 && context.measureText(`${letters.slice(0, length).join('')}…`).width > room) length--
  return length > 0 ? `${letters.slice(0, length).join('').trimEnd()}…` : ''
}

/** Breaks a text in two at the last space that fits. */
function wrapped(context: Context, text: string, room: number): string[] {
  const at = ellipsized(context, text, room).lastIndexOf(' ')
  return at > 0 ? [text.slice(0, at), text.slice(at + 1)] : [text]
}

function tint(context: Context, color: string, alpha: number, width: number, height: number): void {
  context.globalAlpha = alpha
  context.fillStyle = color
  context.fillRect(0, 0, width, height)
  context.globalAlpha = 1
}

function paintIcon(
  context: Context,
  { icon, tone, theme }: Look,
  x: number,
  middle: number,
  size: number,
): void {
  context.save()
  context.translate(x, middle - size / 2)
  context.scale(size / 16, size / 16)
  Object.assign(context, { strokeStyle: theme[tone], lineWidth: 1.8, lineCap: 'round', lineJoin: 'round' })
  context.stroke(new Path2D(ICONS[icon]))
  context.restore()
}

function paintSymbol(context: Context, symbol: string, { x, y, width, height }: Rect): void {
  const outline = separatorOutline(symbol)
  if (!outline)
    return context.fillText(symbol, x + (width - context.measureText(symbol).width) / 2, y + height / 2)
  context.beginPath()
  for (const [across, down] of outline) context.lineTo(x + across * width, y + down * height)
  context.fill()
}

function paintScreen(
  context: Context,
  { rows, zoom, font, theme, tone }: Look,
  top: number,
  firstRow: number,
): void {
  const cell = { width: font.cell.width * zoom, height: font.cell.height * zoom }
  const css = (color: CellColor, fallback: string): string =>
    typeof color === 'number' ? theme.scheme.ansi[color]! : (color ?? fallback)
  context.globalAlpha = tone === 'sleeping' ? 0.65 : 1
  // `optimizeSpeed` turns ligatures off.
  context.textRendering = font.hasLigatures ? 'auto' : 'optimizeSpeed'
  context.font = `${font.size * zoom}px ${font.family}`
  for (const run of colorRuns(rows ?? []).filter(({ row }) => row >= firstRow)) {
    const [x, y] = [FRAME.left * zoom + run.column * cell.width, top + (run.row - firstRow) * cell.height]
    const colors = [css(run.foreground, theme['terminal-text']), css(run.background, theme.terminal)]
    const [foreground = '', background = ''] = run.isInverse ? colors.reverse() : colors
    context.fillStyle = background
    if (run.isInverse || run.background !== null)
      context.fillRect(x, y, run.columns * cell.width, cell.height + 0.5)
    context.fillStyle = isBadge(run) ? theme.terminal : foreground
    if (hasSymbol(run.text)) paintSymbol(context, run.text, { x, y, ...cell })
    else if (run.text.trim()) context.fillText(run.text, x, y + cell.height / 2, run.columns * cell.width)
  }
  Object.assign(context, { globalAlpha: 1, textRendering: 'auto' })
}

/** The title stays legible, so it takes more of a small preview than of the real thing. */
function paintPreview(context: Context, look: Look): void {
  const { width, height, zoom, theme, name, color, tone, isUrgent, word, rows, font, bytes, heat } = look
  const bar = Math.max(FRAME.title * zoom, 19)
  const size = Math.max(12 * zoom, 11)
  const top = Math.max(bar + 1, (FRAME.title + FRAME.top) * zoom)
  const fitting = Math.floor((height - top) / (font.cell.height * zoom))
  paintScreen(context, look, top, Math.max(0, (rows?.findLastIndex(Boolean) ?? 0) + 1 - fitting))
  tint(context, theme.surface, 1, width, bar)
  if (color || isUrgent) tint(context, isUrgent ? theme['waiting-fill'] : theme[color!], 0.2, width, bar)
  context.fillStyle = theme.border
  context.fillRect(0, bar, width, 1)

  context.font = uiFont(500, size)
  const label = heat !== null && bytes ? formatBytes(bytes) : width > 220 ? word : ''
  const labelX = width - size * 0.6 - context.measureText(label).width
  const iconX = labelX - size * (label ? 1.3 : 1)
  context.fillStyle = theme[tone]
  context.fillText(label, labelX, bar / 2 + 0.5)
  paintIcon(context, look, iconX, bar / 2, size)
  context.fillStyle = theme.text
  context.fillText(ellipsized(context, name, iconX - size * 1.2), size * 0.7, bar / 2 + 0.5)
  if (!look.caption) return
  const captionX = size * 1.4 + context.measureText(name).width
  const captionRoom = iconX - size * 0.5 - captionX
  if (captionRoom < size * 3) return
  context.font = uiFont(400, size)
  context.fillStyle = theme.muted
  context.fillText(ellipsized(context, look.caption, captionRoom), captionX, bar / 2 + 0.5)
}

function paintCard(context: Context, look: Look): void {
  const { width, height, theme, name, color, tone, isUrgent, word, bytes, heat } = look
  tint(context, theme.surface, 1, width, height)
  // In the heat view, a tint means memory alone.
  if (tone !== 'muted' && heat === null)
    tint(context, fillOf(theme, tone), isUrgent ? 0.28 : 0.11, width, height)
  if (color) tint(context, theme[color], 1, width, clamp(height / 16, 2, 4))
  if (width < 52 || height < 32) {
    const size = clamp(Math.min(width, height) * 0.55, 6, 16)
    return paintIcon(context, look, (width - size) / 2, height / 2, size)
  }

  const size = clamp(width / 8.5, 10, 17)
  const pad = size * 0.55
  const room = width - pad * 2
  context.font = uiFont(600, size)
  context.fillStyle = theme.text
  // A default title is a program and a folder, and the folder is what tells terminals apart.
  const isLong = context.measureText(name).width > room
  const parts = !isLong ? [name] : look.isTitled ? wrapped(context, name, room) : name.split(' · ')
  const lines = height >= size * 4.2 ? parts.slice(0, 2) : look.isTitled ? [name] : parts.slice(-1)
  lines.forEach((line, at) =>
    context.fillText(ellipsized(context, line, room), pad, pad + size * (0.6 + at * 1.2)),
  )

  const small = Math.max(9, size * 0.8)
  const middle = height - pad - small / 2
  context.font = uiFont(500, small)
  const captionMiddle = pad + size * 1.2 * lines.length + small * 0.65
  if (look.caption && height >= SMALLEST_CAPTIONED_PX && captionMiddle + small * 1.1 <= middle) {
    context.fillStyle = theme.muted
    context.fillText(ellipsized(context, look.caption, room), pad, captionMiddle)
  }
  const memory = bytes === null ? '' : formatBytes(bytes)
  const memoryWidth = context.measureText(memory).width
  paintIcon(context, look, pad - 1, middle, small)
  context.fillStyle = theme[tone]
  const fitsWord = small * 1.6 + context.measureText(word).width + memoryWidth <= room
  if (fitsWord) context.fillText(word, pad + small * 1.15, middle + 0.5)
  context.fillStyle = theme.muted
  context.fillText(memory, width - pad - memoryWidth, middle + 0.5)
}

/** Paints one terminal, as a preview or a card, on a canvas of its own size. */
export function paintTerminal(context: Context, look: Look): void {
  const { width, height, zoom, theme, isUrgent, heat } = look
  const outline = new Path2D()
  outline.roundRect(0.5, 0.5, width - 1, height - 1, cornerRadius(zoom))
  context.textBaseline = 'middle'
  context.save()
  context.clip(outline)
  tint(context, theme.terminal, 1, width, height)
  if (look.rows) paintPreview(context, look)
  else paintCard(context, look)
  if (heat) tint(context, theme.failed, heat * 0.45, width, height)
  context.restore()
  context.strokeStyle = isUrgent ? theme['waiting-fill'] : theme.border
  context.stroke(outline)
}
