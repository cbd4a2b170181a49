import { type ReactNode, useLayoutEffect, useRef } from 'react'
import type { SessionId } from '../../../shared/session'
import { useDetail } from '../../canvas/detail'
import { restoreKeyboard } from '../../canvas/keyboard-focus'
import { focusNode, useView } from '../../state/selection'
import { obtainViewer } from './registry'

export function LiveTerminal({ id }: { id: SessionId }): ReactNode {
  const body = useRef<HTMLDivElement>(null)
  const isFocused = useView(({ focused }) => focused === id)
  const isDrawn = useDetail(({ drawn }) => drawn.has(id))

  useLayoutEffect(() => {
    const viewer = obtainViewer(id)
    viewer.show(body.current!)
    // A terminal keeps the Tab key, so Tab must not lead into one.
    viewer.xterm.textarea!.tabIndex = -1
    if (useView.getState().focused === id) restoreKeyboard()
    return () => viewer.park()
  }, [id])

  return (
    <div
      ref={body}
      className="terminal-body"
      data-drawn={isDrawn}
      data-takes-wheel={isFocused}
      onFocus={() => isFocused || focusNode(id)}
      onPointerDown={({ button }) => button === 0 && focusNode(id)}
      onMouseDownCapture={(event) => {
        // A right-click in one of several selected terminals is about all of them, so xterm must not take it.
        if (event.button !== 2 || isFocused || !useView.getState().selected.includes(id)) return
        event.preventDefault()
        event.stopPropagation()
      }}
    />
  )
}
