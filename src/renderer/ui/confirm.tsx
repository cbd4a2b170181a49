import { AlertDialog } from 'radix-ui'
import type { ReactNode } from 'react'
import { leaveFocus } from './Dialog'
import { askOverlay } from './overlays'

interface Confirmation {
  title: string
  detail: string
  /** What is at stake, one thing to a line. */
  items?: string[]
  action: string
  isSafe?: boolean
  /** For `closeOverlay`, which takes the question back unanswered. */
  key?: string
}

export function confirm({
  title,
  detail,
  items = [],
  action,
  isSafe = false,
  key,
}: Confirmation): Promise<boolean> {
  return askOverlay<boolean>(
    (answer): ReactNode => (
      <AlertDialog.Root open onOpenChange={() => answer(false)}>
        <AlertDialog.Portal>
          <AlertDialog.Overlay className="backdrop" />
          <AlertDialog.Content className="surface dialog question" onCloseAutoFocus={leaveFocus}>
            <AlertDialog.Title>{title}</AlertDialog.Title>
            <AlertDialog.Description>{detail}</AlertDialog.Description>
            {items.length > 0 && (
              <ul tabIndex={0}>
                {items.map((item, at) => (
                  <li key={at}>{item}</li>
                ))}
              </ul>
            )}
            <div className="dialog-buttons">
              <AlertDialog.Cancel className="button">Cancel</AlertDialog.Cancel>
              <button className={`button ${isSafe ? 'primary' : 'danger'}`} onClick={() => answer(true)}>
                {action}
              </button>
            </div>
          </AlertDialog.Content>
        </AlertDialog.Portal>
      </AlertDialog.Root>
    ),
    key,
  )
}
