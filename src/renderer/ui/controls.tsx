import type { LucideIcon } from 'lucide-react'
import { type ComponentProps, type KeyboardEvent, type ReactNode, useRef } from 'react'

interface IconButtonProps extends ComponentProps<'button'> {
  icon: LucideIcon
  label: string
}

export function IconButton({ icon: Icon, label, title = label, ...rest }: IconButtonProps): ReactNode {
  return (
    <button type="button" className="icon-button" aria-label={label} title={title} {...rest}>
      <Icon aria-hidden />
    </button>
  )
}

interface InlineNameProps {
  label: string
  initial: string
  /** `null` when the edit was cancelled or changed nothing. */
  onDone: (name: string | null) => void
}

/** A name that is edited in place: Enter or leaving keeps it, Escape does not. */
export function InlineName({ label, initial, onDone }: InlineNameProps): ReactNode {
  const isDone = useRef(false)
  const finish = (text: string): void => {
    if (!isDone.current) onDone(text.trim() === initial ? null : text.trim())
    isDone.current = true
  }
  const onKeyDown = (event: KeyboardEvent<HTMLInputElement>): void => {
    if (event.nativeEvent.isComposing || (event.key !== 'Enter' && event.key !== 'Escape')) return
    // The keyboard goes back to the terminal, which must not get this key.
    event.preventDefault()
    finish(event.key === 'Enter' ? event.currentTarget.value : initial)
  }
  return (
    <input
      autoFocus
      className="field inline-name"
      aria-label={label}
      defaultValue={initial}
      maxLength={200}
      onFocus={(event) => event.target.select()}
      onBlur={(event) => finish(event.target.value)}
      onKeyDown={onKeyDown}
    />
  )
}
