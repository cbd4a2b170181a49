import { Trash2 } from 'lucide-react'
import { type ReactNode, useEffect, useRef, useState } from 'react'
import { type Comment, MAX_COMMENT_LENGTH } from '../../../shared/review'
import type { Folder } from '../../../shared/tasks'
import { isMac, tundra } from '../../state/bridge'
import { IconButton } from '../../ui/controls'
import { attempt } from '../../ui/notices'

const SAVE_AFTER_MS = 400

interface Props {
  place: Folder
  /** With no text, it has just been begun, and takes the keyboard. */
  comment: Comment
  line: number
  isOutdated: boolean
  /** The user has left it. */
  onLeave: () => void
}

/** A comment is saved as it is typed, so there is never a draft to lose. One that is left empty is deleted. */
export function CommentBox({ place, comment, line, isOutdated, onLeave }: Props): ReactNode {
  const field = useRef<HTMLTextAreaElement>(null)
  const [typed, setTyped] = useState<string | null>(null)
  const unsaved = useRef<(() => void) | null>(null)
  const flush = (): void => {
    unsaved.current?.()
    unsaved.current = null
  }
  const store = (text: string): void =>
    attempt('The comment was not saved', () =>
      text.trim()
        ? tundra.reviews.saveComment(place, { ...comment, text })
        : tundra.reviews.deleteComment(place, comment.id),
    )
  const isNew = comment.text === ''
  useEffect(() => {
    if (isNew) field.current?.focus({ preventScroll: true })
  }, [isNew])
  useEffect(() => {
    // A comment that is emptied must not go while the user is still in it.
    const timer = typed?.trim() ? setTimeout(flush, SAVE_AFTER_MS) : undefined
    return () => clearTimeout(timer)
  }, [typed])
  useEffect(() => flush, [])

  return (
    <div className="review-comment surface">
      {isOutdated && (
        <p className="muted clipped">
          This line has changed. It was: <code>{comment.code}</code>
        </p>
      )}
      <textarea
        ref={field}
        aria-label={`Comment on line ${line}`}
        placeholder={`Tell the agent what to change. ${isMac ? '⌘' : 'Ctrl+'}Enter when done.`}
        maxLength={MAX_COMMENT_LENGTH}
        value={typed ?? comment.text}
        onChange={({ target: { value } }) => {
          setTyped(value)
          unsaved.current = () => store(value)
        }}
        onBlur={({ target }) => {
          flush()
          // It also loses the keyboard for a moment when its line moves, and while the window is not in front.
          setTimeout(() => target !== document.activeElement && !target.value.trim() && onLeave())
        }}
        onKeyDown={({ key, ctrlKey, metaKey, currentTarget, nativeEvent }) => {
          if (!nativeEvent.isComposing && (key === 'Escape' || (key === 'Enter' && (ctrlKey || metaKey))))
            currentTarget.closest<HTMLElement>('.review-body')?.focus({ preventScroll: true })
        }}
      />
      <IconButton
        icon={Trash2}
        label="Delete comment"
        data-danger
        onClick={() => {
          unsaved.current = null
          store('')
          onLeave()
        }}
      />
    </div>
  )
}
