import { nodeOf } from '../state/layout'
import { useView } from '../state/selection'
import { useOverlays } from '../ui/overlays'
import { kindOf } from './node-kind'

/** Gives the keyboard to the focused terminal, else to the canvas, unless something on top is using it. */
export function restoreKeyboard(): void {
  const { focused, editing, finding, selected } = useView.getState()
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
  // Again after React has drawn the change, when a closed dialog no longer traps the focus.
  const restoreSoon = (): void => {
    queueMicrotask(restoreKeyboard)
    setTimeout(() => document.activeElement === document.body && restoreKeyboard())
  }
  useView.subscribe((now, before) => {
    const keys = ['focused', 'selected', 'editing', 'finding'] as const
    if (keys.some((key) => now[key] !== before[key])) restoreSoon()
  })
  useOverlays.subscribe(restoreSoon)
}

/** For a menu's `onCloseAutoFocus`. */
export function afterMenu(event: Event): void {
  event.preventDefault()
  restoreKeyboard()
}
