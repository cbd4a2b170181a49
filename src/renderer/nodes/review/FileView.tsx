import {
  type ReactNode,
  type Ref,
  useEffect,
  useImperativeHandle,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from 'react'
import { createPortal } from 'react-dom'
import { anchorAt, type Comment, findAnchor, linesOf, type ReviewedFile } from '../../../shared/review'
import type { Folder } from '../../../shared/tasks'
import { isReadOnly } from '../../state/link'
import { attempt } from '../../ui/notices'
import { CommentBox } from './CommentBox'
import type { DiffEditor } from './diff-editor'
import { remember, useFileDiff, useRemembered } from './follow-review'

/** What the review's keys and buttons can ask of the file that it shows. */
export interface FileControls {
  line(): number
  step(direction: 1 | -1): boolean
  comment(): void
}

interface Props {
  id: string
  place: Folder
  file: ReviewedFile
  comments: Comment[]
  ref: Ref<FileControls>
}

/** Comments whose lines cannot be shown. */
export function LooseComments({ place, comments }: Pick<Props, 'place' | 'comments'>): ReactNode {
  return comments.map((comment) => (
    <CommentBox
      key={comment.id}
      place={place}
      comment={comment}
      line={comment.line}
      isOutdated
      onLeave={() => {}}
    />
  ))
}

function Diff({
  id,
  place,
  file: { path },
  comments,
  before,
  after,
  ref,
}: Props & { before: string; after: string }): ReactNode {
  const parent = useRef<HTMLDivElement>(null)
  const [editor, setEditor] = useState<DiffEditor | null>(null)
  const [begun, setBegun] = useState<Comment | null>(null)
  const [elements] = useState(() => new Map<string, HTMLElement>())
  const lines = useMemo(() => linesOf(after), [after])
  const begin = (line: number): void =>
    isReadOnly() ? undefined : setBegun({ ...anchorAt(lines, line), id: crypto.randomUUID(), path, text: '' })
  const latest = useRef({ after, begin })
  useLayoutEffect(() => void (latest.current = { after, begin }))

  useEffect(() => {
    let made: DiffEditor | undefined
    let isWanted = true
    attempt('The diff could not be shown', async () => {
      const { DiffEditor, languageFor } = await import('./diff-editor')
      const language = await languageFor(path)
      if (!isWanted) return
      const onLineNumber = (line: number): void => latest.current.begin(line)
      made = new DiffEditor({
        parent: parent.current!,
        label: `Changes in ${path}`,
        language,
        before,
        after: latest.current.after,
        onLineNumber,
      })
      const topLine = useRemembered.getState()[id]?.topLine
      if (topLine) made.goTo(topLine)
      else made.step(1, 0)
      setEditor(made)
    })
    return () => {
      isWanted = false
      made?.destroy()
      setEditor(null)
    }
  }, [id, path, before])

  // Once it has been saved it is one of the comments, and it goes with them when they are sent.
  if (begun && comments.some((comment) => comment.id === begun.id)) setBegun(null)
  const placed = useMemo(
    () =>
      [...comments, ...(begun ? [begun] : [])].map((comment) => {
        if (!elements.has(comment.id)) elements.set(comment.id, document.createElement('div'))
        return { comment, element: elements.get(comment.id)!, ...findAnchor(comment, lines) }
      }),
    [comments, begun, lines, elements],
  )
  useLayoutEffect(() => {
    editor?.update(after)
    editor?.showSlots(placed)
  }, [editor, after, placed])
  useImperativeHandle(ref, () => ({
    line: () => editor?.line ?? 1,
    step: (direction) => editor?.step(direction) ?? true,
    comment: () => editor && begin(editor.line),
  }))

  return (
    <>
      <div
        ref={parent}
        className="review-diff"
        onScrollEndCapture={() => editor && remember(id, { topLine: editor.topLine })}
      />
      {placed.map(({ element, ...props }) =>
        createPortal(
          <CommentBox
            place={place}
            {...props}
            onLeave={() => setBegun((now) => (now?.id === props.comment.id ? null : now))}
          />,
          element,
          props.comment.id,
        ),
      )}
    </>
  )
}

/** Give it the file's path as its key. */
export function FileView(props: Props): ReactNode {
  const { place, file, comments } = props
  const diff = useFileDiff(place, file)
  if (!diff) return null
  if (!diff.text)
    return (
      <div className="review-message">
        <p className="muted">{diff.note}</p>
        <LooseComments place={place} comments={comments} />
      </div>
    )
  const isSame = diff.text.before === diff.text.after
  const note = [isSame && (diff.text.after ? 'Its text is unchanged.' : 'It is empty.'), diff.note]
    .filter(Boolean)
    .join(' ')
  return (
    <>
      {note && <p className="review-note muted">{note}</p>}
      <Diff {...props} {...diff.text} />
    </>
  )
}
