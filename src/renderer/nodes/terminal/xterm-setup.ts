import type { IFunctionIdentifier, ITerminalOptions, Terminal } from '@xterm/xterm'
import { copiedText } from '../../../shared/copied-text'
import { KeyboardModes } from '../../../shared/keyboard-modes'
import { useSettings } from '../../state/settings'
import { useTheme } from '../../ui/theme'
import { useFont } from './font'
import type { KeyProtocols } from './special-keys'
import { hasSymbol, separatorOutline, splitAtSymbols } from './symbols'

const NAMES = ['Black', 'Red', 'Green', 'Yellow', 'Blue', 'Magenta', 'Cyan', 'White']
const ANSI_KEYS = [...NAMES.map((name) => name.toLowerCase()), ...NAMES.map((name) => `bright${name}`)]

/** The xterm options that follow the settings and the theme. */
export function appearance(): ITerminalOptions {
  const { scrollbackLines, cursorStyle, cursorBlink, macOptionIsMeta } = useSettings.getState()
  const { scheme } = useTheme.getState()
  const font = useFont.getState()
  return {
    fontFamily: font.family,
    fontSize: font.size,
    lineHeight: font.lineHeight,
    scrollback: scrollbackLines,
    cursorStyle,
    cursorBlink,
    macOptionIsMeta,
    // Otherwise bold black, as on a test runner's badges, is grey on a colour.
    drawBoldTextInBrightColors: false,
    theme: {
      ...Object.fromEntries(ANSI_KEYS.map((key, at) => [key, scheme.ansi[at]])),
      background: scheme.background,
      foreground: scheme.foreground,
      cursor: scheme.cursor,
      cursorAccent: scheme.background,
      selectionBackground: scheme.selection,
      selectionForeground: scheme.selectionText,
    },
  }
}

const CSI_QUERIES: IFunctionIdentifier[] = [
  { final: 'c' },
  { prefix: '>', final: 'c' },
  { prefix: '>', final: 'q' },
  { final: 'n' },
  { prefix: '?', final: 'n' },
  { intermediates: '$', final: 'p' },
  { prefix: '?', intermediates: '$', final: 'p' },
]
const COLOR_COMMANDS = [4, 10, 11, 12]

/** tmux answers a program's questions about its terminal. A second answer from xterm would arrive as typing. */
export function leaveQueriesToTmux({ parser }: Terminal): void {
  for (const query of CSI_QUERIES) parser.registerCsiHandler(query, () => true)
  parser.registerDcsHandler({ intermediates: '$', final: 'q' }, () => true)
  for (const command of COLOR_COMMANDS) parser.registerOscHandler(command, (data) => data.includes('?'))
}

/** Follows what the program asks of the keyboard. The returned function says what it has asked for now. */
export function followKeyProtocols({ parser, buffer }: Terminal): () => KeyProtocols {
  const modes = new KeyboardModes()
  const isAlternate = (): boolean => buffer.active.type === 'alternate'
  for (const name of ['>u', '<u', '=u', '>m', '>n']) {
    parser.registerCsiHandler({ prefix: name[0], final: name[1]! }, (parameters) => {
      modes.apply(name, parameters.flat(), isAlternate())
      return true
    })
  }
  parser.registerEscHandler({ final: 'c' }, () => {
    modes.reset()
    return false
  })
  buffer.onBufferChange(() => isAlternate() || modes.leaveAlternateScreen())
  return () => ({ kitty: modes.kittyFlags(isAlternate()) > 0, modifyOtherKeys: modes.otherKeysLevel > 0 })
}

/** A program may copy to the clipboard while it has the keyboard. It can never read it. */
export function allowCopying({ parser }: Terminal, copy: (text: string) => void): void {
  parser.registerOscHandler(52, (data) => {
    const encoded = /^\w*;((?:[A-Za-z0-9+/]{2,})={0,2})$/.exec(data)?.[1]
    if (!encoded || encoded.length % 4 !== 0) return true
    copy(new TextDecoder().decode(Uint8Array.from(atob(encoded), (byte) => byte.charCodeAt(0))))
    return true
  })
}

type Pointer = Pick<MouseEvent, 'clientX' | 'clientY'>
type TakesPointer = (event: Pointer, ...rest: unknown[]) => unknown

/** The private parts of xterm that are corrected here. They are why its version is pinned. */
interface XtermCore {
  screenElement: HTMLElement
  _keyDownSeen: boolean
  _oscLinkService: { getLinkData(id: number): { uri: string } | undefined }
  _viewport: {
    _scrollableElement: { _verticalScrollbar: { _sliderPointerPosition: (event: Pointer) => number } }
  }
  _mouseService: Record<'getCoords' | 'getMouseReportCoords', TakesPointer>
  _selectionService: Record<'_getMouseEventScrollAmount', TakesPointer> & { _activeSelectionMode: number }
  _renderService: {
    _renderer: {
      value: {
        _widthCache: { _font: string; _fontSize: number; _measure: (text: string, style: number) => number }
        _rowFactory: { createRow: (...row: unknown[]) => HTMLElement[] }
      }
    }
  }
}

const coreOf = (terminal: Terminal): XtermCore => (terminal as unknown as { _core: XtermCore })._core

/** xterm ignores CSS scale, so it is told where the pointer would be at 100%. Call this after `open`. */
export function correctForScale(terminal: Terminal): void {
  const core = coreOf(terminal)
  const unscaled = ({ clientX, clientY }: Pointer): Pointer => {
    const { left, top, width } = core.screenElement.getBoundingClientRect()
    const scale = width / core.screenElement.offsetWidth || 1
    return { clientX: left + (clientX - left) / scale, clientY: top + (clientY - top) / scale }
  }
  const correct = <Name extends string>(service: Record<Name, TakesPointer>, name: Name): void => {
    const original = service[name].bind(service)
    service[name] = (event, ...rest) => original(unscaled(event), ...rest)
  }
  correct(core._mouseService, 'getCoords')
  correct(core._mouseService, 'getMouseReportCoords')
  correct(core._selectionService, '_getMouseEventScrollAmount')
  core._viewport._scrollableElement._verticalScrollbar._sliderPointerPosition = (event) =>
    unscaled(event).clientY
}

/** The address of the OSC 8 link in a cell. xterm tells it only to the handlers of its own links. */
export function hyperlinkAt(
  terminal: Terminal,
  { row, column }: { row: number; column: number },
): string | undefined {
  const cell = terminal.buffer.active.getLine(row)?.getCell(column) as
    | { extended: { urlId: number } }
    | undefined
  return cell?.extended.urlId
    ? coreOf(terminal)._oscLinkService.getLinkData(cell.extended.urlId)?.uri
    : undefined
}

/**
 * xterm ignores inserted text, as from dictation or an emoji picker, between a key's press and its release.
 * After a shortcut that moves the focus it never sees the release. Call this after `open`.
 */
export function forgetKeysOnBlur(terminal: Terminal): void {
  terminal.textarea!.addEventListener('blur', () => (coreOf(terminal)._keyDownSeen = false))
}

const COLUMN_SELECTION = 3

/** Every way of copying gives `copiedText`, which is the same on a rebuilt screen. Call this after `open`. */
export function copyWhatIsShown(terminal: Terminal): void {
  const service = coreOf(terminal)._selectionService
  Object.defineProperty(service, 'selectionText', {
    get(): string {
      const range = terminal.getSelectionPosition()
      if (range && service._activeSelectionMode !== COLUMN_SELECTION)
        return copiedText(terminal.buffer.active, range.start, range.end)
      const text = Reflect.get(Object.getPrototypeOf(service) as object, 'selectionText', service) as string
      return text.replace(/ +$/gm, '')
    },
  })
}

const widths = new Map<string, number>()

/** Each xterm lays the page out once for every new character, to measure it. Call this after `open`. */
export function shareCharacterWidths(terminal: Terminal): void {
  const cache = coreOf(terminal)._renderService._renderer.value._widthCache
  const measure = cache._measure.bind(cache)
  cache._measure = (text, style) => {
    // While the font changes, the options already name the new one and the cache still measures in the old.
    const key = [cache._font, cache._fontSize, devicePixelRatio, style, text].join()
    // An xterm that is out of the page measures 0.
    const width = widths.get(key) || measure(text, style)
    widths.set(key, width)
    return width
  }
}

function symbolElement(symbol: string): HTMLElement {
  const element = document.createElement('i')
  const outline = separatorOutline(symbol)
  element.textContent = symbol
  element.className = outline ? 'symbol separator-symbol' : 'symbol'
  if (outline)
    element.style.clipPath = `polygon(${outline.map(([x, y]) => `${x * 100}% ${y * 100}%`).join()})`
  return element
}

/**
 * Gives each symbol a box of one cell. xterm would space it by the width that it had before its font was loaded.
 * Call this after `open`.
 */
export function fitSymbolsToCells(terminal: Terminal): void {
  const factory = coreOf(terminal)._renderService._renderer.value._rowFactory
  const createRow = factory.createRow.bind(factory)
  factory.createRow = (...row) => {
    const spans = createRow(...row)
    for (const span of spans) {
      const text = span.textContent
      if (hasSymbol(text))
        span.replaceChildren(
          ...splitAtSymbols(text).map((piece) => (hasSymbol(piece) ? symbolElement(piece) : piece)),
        )
    }
    return spans
  }
}

/** Copies what the pointer selects, if the setting says so, and never a match of Find. Call this after `open`. */
export function copyOnSelect(terminal: Terminal, copy: (text: string) => void): void {
  const release = (): void => {
    if (terminal.hasSelection()) copy(terminal.getSelection())
  }
  coreOf(terminal).screenElement.addEventListener('mousedown', ({ button }) => {
    // The button may be released outside the terminal.
    if (button === 0 && useSettings.getState().copyOnSelect)
      addEventListener('mouseup', release, { once: true, capture: true })
  })
}
