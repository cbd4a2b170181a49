import { ContextMenu } from 'radix-ui'
import { type MouseEvent, type PointerEvent, type ReactNode, useLayoutEffect, useRef, useState } from 'react'
import { type Point, toWorld } from '../../shared/geometry'
import { pointerPosition, useCamera } from '../state/camera'
import { runCommand } from '../state/commands'
import { nodeOf } from '../state/layout'
import { select, useSelection } from '../state/selection'
import { endWheelGesture, onWheel, startBoxSelect, startPan } from './gestures'
import { onCanvasKey, restoreKeyboardAfterMenu } from './keyboard'
import { MapLayer } from './MapLayer'
import { contextMenuFor, MenuEntries } from './menus'
import { guardMiddleClickPaste, isForProgram } from './middle-button'
import { chooseNode } from './node-kind'
import { World } from './World'

const isGround = ({ target }: MouseEvent): boolean => (target as Element).matches('.canvas, .map')
const worldPoint = (event: MouseEvent): Point => toWorld(useCamera.getState().camera, pointerPosition(event))

function onPointerDown(event: PointerEvent): void {
  endWheelGesture()
  if (useSelection.getState().maximized) return
  if (event.button === 1 && !isForProgram(event)) startPan(event)
  else if (event.button === 0 && isGround(event)) (event.shiftKey ? startBoxSelect : startPan)(event)
}

/** A press outside text and fields must not take the keyboard from the terminal that it has just chosen. */
function keepKeyboard(event: MouseEvent): void {
  if (!(event.target as Element).closest('input, textarea, .xterm, [data-takes-wheel]:not(.terminal-body)'))
    event.preventDefault()
}

export function Canvas(): ReactNode {
  const ref = useRef<HTMLElement>(null)
  const [menu, setMenu] = useState<{ entries: string[]; at?: Point }>({ entries: [] })

  useLayoutEffect(() => {
    const element = ref.current!
    const measure = (): void => {
      const { x, y, width, height } = element.getBoundingClientRect()
      useCamera.setState({ viewport: { x, y, width, height } })
    }
    measure()
    const observer = new ResizeObserver(measure)
    observer.observe(element)
    const unmounted = new AbortController()
    element.addEventListener('wheel', onWheel, { capture: true, passive: false, signal: unmounted.signal })
    guardMiddleClickPaste(unmounted.signal)
    return () => {
      observer.disconnect()
      unmounted.abort()
    }
  }, [])

  const prepareMenu = (event: MouseEvent): void => {
    // A program that tracks the mouse has its own use for a right-click. Shift overrides that.
    if (!event.shiftKey && (event.target as Element).closest('.enable-mouse-events'))
      return event.preventDefault()
    const node = nodeOf((event.target as Element).closest<HTMLElement>('.node')?.dataset.nodeId ?? '')
    if (!node) select([])
    else if (!useSelection.getState().selected.includes(node.id)) chooseNode(node)
    setMenu({ entries: contextMenuFor(node), at: worldPoint(event) })
  }

  return (
    <ContextMenu.Root modal={false}>
      <ContextMenu.Trigger asChild onContextMenu={prepareMenu}>
        <main
          ref={ref}
          className="canvas"
          aria-label="Canvas"
          tabIndex={0}
          onPointerDown={onPointerDown}
          onMouseDown={keepKeyboard}
          onKeyDown={onCanvasKey}
          onDoubleClick={(event) => isGround(event) && runCommand('newTerminal', worldPoint(event))}
        >
          <MapLayer />
          <World />
        </main>
      </ContextMenu.Trigger>
      <ContextMenu.Portal>
        <ContextMenu.Content
          className="surface menu"
          collisionPadding={8}
          onCloseAutoFocus={restoreKeyboardAfterMenu}
        >
          <MenuEntries parts={ContextMenu} {...menu} />
        </ContextMenu.Content>
      </ContextMenu.Portal>
    </ContextMenu.Root>
  )
}
