import { X } from 'lucide-react'
import { Dialog as Radix } from 'radix-ui'
import { Fragment, type ReactNode } from 'react'
import { create } from 'zustand'
import { IconButton } from './controls'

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

interface DialogProps extends OverlayProps {
  title: string
  className?: string
  /** `hidden` leaves the title to screen readers. */
  header?: ReactNode
  /** A panel leaves the canvas usable behind it. */
  isPanel?: boolean
  children: ReactNode
}

/** Stops Radix from moving the focus, because the canvas decides where the keyboard goes after an overlay. */
export const preventFocusChange = (event: Event): void => event.preventDefault()

/** Focuses the dialog itself. If none of its fields has autoFocus, Radix would focus the Close button. */
function focusDialog(event: Event): void {
  event.preventDefault()
  ;(event.currentTarget as HTMLElement).focus()
}

/** A field saves when it loses the focus, and removing it from the page fires no blur. So Escape blurs it first. */
function leaveField({ target }: Event): void {
  if (target instanceof HTMLInputElement) target.blur()
}

export function Dialog({
  title,
  className = '',
  header,
  isPanel = false,
  close,
  children,
}: DialogProps): ReactNode {
  return (
    <Radix.Root open modal={!isPanel} onOpenChange={close}>
      <Radix.Portal>
        <Radix.Overlay className="backdrop" />
        <Radix.Content
          className={`surface ${isPanel ? 'panel' : 'dialog'} ${className}`}
          aria-describedby={undefined}
          onOpenAutoFocus={focusDialog}
          onEscapeKeyDown={leaveField}
          onCloseAutoFocus={preventFocusChange}
          onFocusOutside={preventFocusChange}
          onPointerDownOutside={(event) => {
            if ((event.target as Element).closest('.notices, .backdrop ~ .dialog, [aria-haspopup=dialog]'))
              event.preventDefault()
          }}
        >
          {header === 'hidden' ? (
            <Radix.Title className="for-screen-readers">{title}</Radix.Title>
          ) : (
            <div className="dialog-header">
              <Radix.Title>{title}</Radix.Title>
              {header}
              <IconButton icon={X} label="Close" onClick={close} />
            </div>
          )}
          {children}
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  )
}
