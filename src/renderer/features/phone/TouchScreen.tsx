import { type PointerEvent, type ReactNode, useEffect, useLayoutEffect, useRef, useState } from 'react'
import type { Size } from '../../../shared/geometry'
import { boxFor, cellsIn, FRAME } from '../../../shared/cells'
import type { TerminalSize } from '../../../shared/session'
import type { SessionView } from '../../../shared/session-view'
import { useFont } from '../../nodes/terminal/font'
import { disposeViewer, obtainViewer } from '../../nodes/terminal/viewer'
import { tundra } from '../../state/bridge'
import { hasProcess } from '../../state/sessions'

const LONG_PRESS_MS = 500
/** A finger that has moved this far is scrolling. */
const SLOP_PX = 8

interface Props {
  session: SessionView
  /** Otherwise all of the terminal's grid is shown, however small. */
  isActualSize: boolean
  onLongPress: () => void
  /** Gets the columns and rows that would fit here at full size. */
  onMeasured: (size: TerminalSize) => void
}

/** Tells the service that this terminal is on screen, for as long as the page is. */
function useReport(id: string): void {
  useEffect(() => {
    const report = (ids: string[]): void =>
      tundra.terminal.report({ live: ids, onScreen: ids, selected: [], focused: ids[0] ?? null })
    const stop = tundra.app.onWindowVisible((isVisible) => {
      report(isVisible ? [id] : [])
      // Its stream may have been stopped meanwhile.
      if (isVisible) tundra.terminal.view(id, { hasContents: false })
    })
    report([id])
    return () => (stop(), report([]))
  }, [id])
}

/** A terminal at its own size, scaled to the phone. xterm neither scrolls nor selects by touch, so it gets no touches. */
export function TouchScreen({ session, isActualSize, onLongPress, onMeasured }: Props): ReactNode {
  const { id } = session
  const area = useRef<HTMLDivElement>(null)
  const body = useRef<HTMLDivElement>(null)
  const drag = useRef({ x: 0, y: 0, rest: 0, isScrolling: false, timer: 0 })
  const [room, setRoom] = useState<Size | null>(null)
  const cell = useFont((font) => font.cell)
  useReport(id)
  useLayoutEffect(() => {
    const viewer = obtainViewer(id)
    viewer.show(body.current!)
    viewer.xterm.textarea!.tabIndex = -1
    const observer = new ResizeObserver(([entry]) => setRoom(entry!.contentRect))
    observer.observe(area.current!)
    return () => {
      observer.disconnect()
      disposeViewer(id)
      tundra.terminal.forget(id)
    }
  }, [id])
  useEffect(() => {
    if (room) onMeasured(cellsIn({ width: room.width, height: room.height + FRAME.title }, cell))
  }, [room, cell, onMeasured])

  const box = boxFor(session, cell)
  const [width, height] = [box.width, box.height - FRAME.title]
  const scale = isActualSize || !room ? 1 : Math.min(1, room.width / width, room.height / height)

  /** A full-screen program has no scrollback, and is sent the wheel instead. */
  function scrollLines(lines: number, { clientX, clientY }: PointerEvent): void {
    const { xterm } = obtainViewer(id)
    if (xterm.buffer.active.type === 'normal') return xterm.scrollLines(lines)
    const wheel = {
      deltaY: Math.sign(lines),
      deltaMode: WheelEvent.DOM_DELTA_LINE,
      clientX,
      clientY,
      bubbles: true,
      cancelable: true,
    }
    if (hasProcess(session) && session.state !== 'hibernated')
      for (let left = Math.abs(lines); left > 0; left--)
        xterm.element!.querySelector('.xterm-screen')!.dispatchEvent(new WheelEvent('wheel', wheel))
  }

  function onPointerMove(event: PointerEvent): void {
    const [now, element] = [drag.current, area.current!]
    const [across, down] = [now.x - event.clientX, now.y - event.clientY]
    if (event.buttons === 0 || (!now.isScrolling && Math.hypot(across, down) < SLOP_PX)) return
    clearTimeout(now.timer)
    Object.assign(now, { x: event.clientX, y: event.clientY, isScrolling: true })
    // A grid that is larger than the screen moves first, and the scrollback takes what is left.
    const before = element.scrollTop
    element.scrollBy(across, down)
    now.rest += (down - (element.scrollTop - before)) / (cell.height * scale)
    const lines = Math.trunc(now.rest)
    now.rest -= lines
    if (lines !== 0) scrollLines(lines, event)
  }
  const stopTimer = (): void => clearTimeout(drag.current.timer)

  return (
    <div
      ref={area}
      className="phone-screen"
      role="group"
      aria-label={`Terminal: ${session.name}`}
      data-session-id={id}
      data-state={session.state}
      onPointerDown={({ clientX, clientY }) => {
        stopTimer()
        drag.current = {
          x: clientX,
          y: clientY,
          rest: 0,
          isScrolling: false,
          timer: window.setTimeout(onLongPress, LONG_PRESS_MS),
        }
      }}
      onPointerMove={onPointerMove}
      onPointerUp={stopTimer}
      onPointerCancel={stopTimer}
      onContextMenu={(event) => event.preventDefault()}
    >
      <div style={{ width: width * scale, height: height * scale }}>
        <div ref={body} className="terminal-body" style={{ width, height, scale }} />
      </div>
    </div>
  )
}
