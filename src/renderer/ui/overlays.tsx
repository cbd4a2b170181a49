import { Fragment, type ReactNode } from 'react'
import { create } from 'zustand'

interface Overlay {
  key: string
  content: ReactNode
}

export interface OverlayProps {
  close: () => void
}

/** The dialogs and panels that are open, lowest first. */
export const useOverlays = create<{ open: Overlay[] }>(() => ({ open: [] }))

export function closeOverlay(key: string): void {
  useOverlays.setState(({ open }) => ({ open: open.filter((overlay) => overlay.key !== key) }))
}

export const isOverlayOpen = (key: string): boolean =>
  useOverlays.getState().open.some((overlay) => overlay.key === key)

export function showOverlay(key: string, render: (close: () => void) => ReactNode): void {
  const overlay = { key, content: render(() => closeOverlay(key)) }
  useOverlays.setState(({ open }) => ({ open: [...open.filter((other) => other.key !== key), overlay] }))
}

/** Shows an overlay that closes with an answer. */
export function askOverlay<T>(
  render: (answer: (value: T) => void) => ReactNode,
  key: string = crypto.randomUUID(),
): Promise<T> {
  return new Promise((resolve) => {
    showOverlay(key, (close) =>
      render((value) => {
        close()
        resolve(value)
      }),
    )
  })
}

export function Overlays(): ReactNode {
  return useOverlays((state) => state.open).map(({ key, content }) => (
    <Fragment key={key}>{content}</Fragment>
  ))
}
