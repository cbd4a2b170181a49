import type { Terminal } from '@xterm/xterm'

type Pointer = Pick<MouseEvent, 'clientX' | 'clientY'>
type TakesPointer = (event: Pointer, ...rest: unknown[]) => unknown

/** The private parts of xterm that are corrected here. They are why its version is pinned. */
interface XtermCore {
  screenElement: HTMLElement
  _keyDownSeen: boolean
  _mouseService: Record<'getCoords' | 'getMouseReportCoords', TakesPointer>
  _selectionService: Record<'_getMouseEventScrollAmount', TakesPointer>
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
}

/**
 * xterm ignores inserted text, as from dictation or an emoji picker, between a key's press and its release.
 * After a shortcut that moves the focus it never sees the release. Call this after `open`.
 */
export function forgetKeysOnBlur(terminal: Terminal): void {
  terminal.textarea!.addEventListener('blur', () => (coreOf(terminal)._keyDownSeen = false))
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
