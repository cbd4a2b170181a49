import type { KeyboardEvent } from 'react'
import type { Point } from '../../shared/geometry'
import { GAP } from '../../shared/placing'
import { destination, flyTo } from '../state/camera'
import { runCommand } from '../state/commands'
import { nodeOf } from '../state/layout'
import { select, selectedNodes, useSelection } from '../state/selection'
import { useOverlays } from '../ui/overlays'
import { moveSelection, resizeSelection } from './gestures'
import { goToNode, panTo } from './navigate'
import { kindOf, takesKeyboard } from './node-kind'

/** Gives the keyboard to the focused terminal, else to the canvas, unless something on top is using it. */
export function restoreKeyboard(): void {
  const { focused, editing, finding, selected } = useSelection.getState()
  const isBusy =
    editing !== null || useOverlays.getState().open.length > 0 || document.querySelector('[role=menu]')
  const active = document.activeElement
  if (isBusy || (finding === focused && active?.closest('.find-bar'))) return
  const node = nodeOf(focused ?? '')
  if (node) return kindOf(node).takeKeyboard?.(node.id)
  const isOnSelectedNode = active instanceof HTMLElement && selected.includes(active.dataset.nodeId ?? '')
  if (!isOnSelectedNode) document.querySelector<HTMLElement>('.canvas')?.focus({ preventScroll: true })
}

export function followKeyboardFocus(): void {
  // It tries again after React has drawn the change, when a closed dialog no longer traps the focus.
  const restoreSoon = (): void => {
    queueMicrotask(restoreKeyboard)
    setTimeout(() => document.activeElement === document.body && restoreKeyboard())
  }
  useSelection.subscribe((now, before) => {
    const keys = ['focused', 'selected', 'editing', 'finding'] as const
    if (keys.some((key) => now[key] !== before[key])) restoreSoon()
  })
  useOverlays.subscribe(restoreSoon)
}

/** Pass this as a menu's `onCloseAutoFocus`, so that the keyboard does not go to the menu's button. */
export function restoreKeyboardAfterMenu(event: Event): void {
  event.preventDefault()
  restoreKeyboard()
}

const PAN_PX = 160
const ARROWS: Record<string, Point> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
}
const COMMANDS: Record<string, string> = {
  Delete: 'close',
  Backspace: 'close',
  '+': 'zoomIn',
  '=': 'zoomIn',
  '-': 'zoomOut',
  F2: 'rename',
}

/** The canvas's plain keys, as the shortcut sheet lists them. */
export const CANVAS_KEYS: [title: string, keys: string][] = [
  ['Select the next item', 'Tab'],
  ['Type in the selected item', 'Enter'],
  ['Move the selection, or pan', 'Arrows'],
  ['Resize the selection', 'Shift+Arrows'],
  ['Close the selection', 'Delete'],
  ['Select nothing', 'Escape'],
]

export function panBy({ x, y }: Point): void {
  const camera = destination()
  flyTo({ ...camera, x: camera.x - x * PAN_PX, y: camera.y - y * PAN_PX })
}

function onArrow(direction: Point, shiftKey: boolean): void {
  if (selectedNodes().length === 0) return panBy(direction)
  const step = { x: direction.x * GAP, y: direction.y * GAP }
  return shiftKey ? resizeSelection(step) : moveSelection(step)
}

function enter(): void {
  const [node] = selectedNodes()
  if (node && takesKeyboard(node)) goToNode(node.id)
  else if (node) useSelection.setState({ editing: node.id })
}

/**
 * Selects the next node, skipping the buttons inside nodes. Returns false at either end, where the browser
 * takes over.
 */
function selectNext(step: number): boolean {
  const elements = [...document.querySelectorAll<HTMLElement>('.node')]
  const at = elements.findIndex(
    (element) => element.dataset.nodeId === useSelection.getState().selected.at(-1),
  )
  const next = elements[at + step]
  if (!next) return false
  select([next.dataset.nodeId!])
  next.focus({ preventScroll: true })
  for (const node of selectedNodes()) panTo(node)
  return true
}

/** Handles keys without a modifier, which reach the canvas only while no terminal or field has the keyboard. */
export function onCanvasKey(event: KeyboardEvent): void {
  const { key, ctrlKey, metaKey, altKey, shiftKey } = event
  if (ctrlKey || metaKey || altKey || !(event.target as Element).matches('.canvas, .node')) return
  if (ARROWS[key]) onArrow(ARROWS[key], shiftKey)
  else if (COMMANDS[key]) runCommand(COMMANDS[key])
  else if (key === 'Enter') enter()
  else if (key === 'Escape') select([])
  else if (key !== 'Tab' || !selectNext(shiftKey ? -1 : 1)) return
  event.preventDefault()
}
