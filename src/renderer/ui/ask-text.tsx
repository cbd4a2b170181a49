import { type ReactNode, useState } from 'react'
import { Dialog } from './Dialog'
import { askOverlay } from './overlays'

interface TextQuestion {
  title: string
  label: string
  action: string
  initial?: string
}

function TextDialog({
  title,
  label,
  action,
  initial = '',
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
          maxLength={200}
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

/** `null` if the user cancels. */
export function askText(question: TextQuestion): Promise<string | null> {
  return askOverlay((answer) => <TextDialog {...question} answer={answer} />)
}
