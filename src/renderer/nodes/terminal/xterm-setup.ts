import type { IFunctionIdentifier, ITerminalOptions, Terminal } from '@xterm/xterm'
import { copiedText } from '../../../shared/copied-text'
import { KeyboardModes } from '../../../shared/keyboard-modes'
import { useSettings } from '../../state/settings'
import { useTheme } from '../../ui/theme'
import { useFont } from './sizes'
import type { KeyProtocols } from './special-keys'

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
    _renderer: { value: { _widthCache: { _measure: (text: string, style: number) => number } } }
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
    const key = [terminal.options.fontFamily, terminal.options.fontSize, devicePixelRatio, style, text].join()
    // An xterm that is out of the page measures 0.
    const width = widths.get(key) || measure(text, style)
    widths.set(key, width)
    return width
  }
}
