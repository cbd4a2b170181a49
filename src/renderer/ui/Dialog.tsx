import { X } from 'lucide-react'
import { Dialog as Radix } from 'radix-ui'
import type { ReactNode } from 'react'
import { IconButton } from './IconButton'
import type { OverlayProps } from './overlays'

interface Props extends OverlayProps {
  title: string
  className?: string
  /** `hidden` leaves the title to screen readers. */
  header?: ReactNode
  /** A panel leaves the canvas usable behind it. */
  isPanel?: boolean
  children: ReactNode
}

/** Where the keyboard goes after an overlay is the canvas's decision, not the overlay's. */
export const leaveFocus = (event: Event): void => event.preventDefault()

/** With nothing that asked for the keyboard, Radix would give it to the Close button. */
function focusDialog(event: Event): void {
  event.preventDefault()
  ;(event.currentTarget as HTMLElement).focus()
}

/** A field saves when it is left, which removing it from the page does not count as. */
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
}: Props): ReactNode {
  return (
    <Radix.Root open modal={!isPanel} onOpenChange={close}>
      <Radix.Portal>
        <Radix.Overlay className="backdrop" />
        <Radix.Content
          className={`surface ${isPanel ? 'panel' : 'dialog'} ${className}`}
          aria-describedby={undefined}
          onOpenAutoFocus={focusDialog}
          onEscapeKeyDown={leaveField}
          onCloseAutoFocus={leaveFocus}
          onFocusOutside={leaveFocus}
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
