import { AlertDialog } from 'radix-ui'
import { type ReactNode, useState } from 'react'
import { askOverlay, Dialog, preventFocusChange } from './overlays'

interface Confirmation {
  title: string
  detail: string
  /** What would be lost, one thing to a line. */
  items?: ReactNode[]
  action: string
  isSafe?: boolean
  /** Pass this key to `closeOverlay` to take the question back unanswered. */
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
          <AlertDialog.Content className="surface dialog question" onCloseAutoFocus={preventFocusChange}>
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

interface TextQuestion {
  title: string
  label: string
  action: string
  initial?: string
  longest?: number
}

function TextDialog({
  title,
  label,
  action,
  initial = '',
  longest = 200,
  answer,
}: TextQuestion & { answer: (text: string | null) => void }): ReactNode {
  const [text, setText] = useState(initial)
  return (
    <Dialog title={title} className="question" header="hidden" close={() => answer(null)}>
      <form
        onSubmit={(event) => {
          event.preventDefault()
          answer(text.trim())
        }}
      >
        <h2 aria-hidden>{title}</h2>
        <input
          autoFocus
          className="field"
          aria-label={label}
          placeholder={label}
          maxLength={longest}
          value={text}
          onFocus={(event) => event.target.select()}
          onChange={(event) => setText(event.target.value)}
        />
        <div className="dialog-buttons">
          <button type="button" className="button" onClick={() => answer(null)}>
            Cancel
          </button>
          <button className="button primary" disabled={!text.trim()}>
            {action}
          </button>
        </div>
      </form>
    </Dialog>
  )
}

/** Asks for one line of text. Gives `null` if the user cancels. */
export function askText(question: TextQuestion): Promise<string | null> {
  return askOverlay((answer) => <TextDialog {...question} answer={answer} />)
}
