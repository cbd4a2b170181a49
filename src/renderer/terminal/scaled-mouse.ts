import type { Terminal } from '@xterm/xterm'

type Pointer = Pick<MouseEvent, 'clientX' | 'clientY'>
type TakesPointer = (event: Pointer, ...rest: unknown[]) => unknown

/** The private parts of xterm that turn a pointer into a cell. They are why its version is pinned. */
interface XtermCore {
  screenElement: HTMLElement
  _mouseService: Record<'getCoords' | 'getMouseReportCoords', TakesPointer>
  _selectionService: Record<'_getMouseEventScrollAmount', TakesPointer>
}

/** xterm ignores CSS scale, so it is told where the pointer would be at 100%. Call this after `open`. */
export function correctForScale(terminal: Terminal): void {
  const core = (terminal as unknown as { _core: XtermCore })._core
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
