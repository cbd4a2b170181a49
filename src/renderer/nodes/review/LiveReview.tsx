import {
  ChevronDown,
  ChevronUp,
  FileDiff,
  MessageSquarePlus,
  Send,
  SquareArrowOutUpRight,
  X,
} from 'lucide-react'
import { type KeyboardEvent, type ReactNode, useEffect, useMemo, useRef, useState } from 'react'
import { type Changes, type Comment, fileOf, type Notes } from '../../../shared/review'
import { labelOf } from '../../../shared/session-view'
import type { Folder } from '../../../shared/tasks'
import { closeNodes } from '../../canvas/edits'
import { startMove } from '../../canvas/gestures'
import { NodeMenu, TASK_COMMANDS } from '../../canvas/menus'
import type { CanvasNodeOf } from '../../canvas/node-kind'
import { tundra } from '../../state/bridge'
import { isReadOnly } from '../../state/link'
import { select, useSelection } from '../../state/selection'
import { agentsIn, readTask, taskIn, useTasks } from '../../state/tasks'
import { IconButton } from '../../ui/controls'
import { Counts } from '../../ui/Counts'
import { attempt, showNotice } from '../../ui/notices'
import { pick } from '../../ui/pick'
import { count } from '../../ui/words'
import { runEditor } from '../terminal/open-link'
import { FileList, type Row } from './FileList'
import { type FileControls, FileView, LooseComments } from './FileView'
import { remember, useChanges, useNotes, useRemembered } from './follow-review'

async function sendComments(place: Folder): Promise<void> {
  const agents = agentsIn(place)
  if (agents.length === 0)
    throw new Error('No agent works in this folder. Start one in a terminal there. The comments are kept.')
  const choices = agents.map((agent) => ({ value: agent, title: labelOf(agent) }))
  const agent =
    agents.length === 1
      ? agents[0]
      : await pick({ title: 'Send comments', placeholder: 'Send them to…', choices })
  if (!agent) return
  const sent = await tundra.reviews.send(place, agent.id)
  showNotice({ key: 'comments', tone: 'info', title: `Sent ${count(sent, 'comment')} to ${labelOf(agent)}` })
}

export function SendButton({ place, comments }: { place: Folder; comments: number }): ReactNode {
  const [isSending, setSending] = useState(false)
  const send = (): void => {
    // A comment that is still being typed is saved when it loses the keyboard.
    if (document.activeElement instanceof HTMLTextAreaElement) document.activeElement.blur()
    setSending(true)
    attempt('The comments were not sent', () => sendComments(place).finally(() => setSending(false)))
  }
  if (isReadOnly()) return null
  return (
    <button
      className={comments > 0 ? 'button primary' : 'button'}
      disabled={isSending || comments === 0}
      onClick={send}
    >
      <Send aria-hidden />{' '}
      {isSending ? 'Sending…' : comments > 0 ? `Send ${count(comments, 'comment')}` : 'Send comments'}
    </button>
  )
}

/** The rows of the list, and the comments of each. */
function arrange(
  { listed }: Changes,
  { comments, viewed }: Notes,
): { rows: Row[]; byPath: Map<string, Comment[]> } {
  const byPath = new Map<string, Comment[]>()
  const loose = new Set<string>()
  for (const comment of comments) {
    const file = fileOf(comment, listed)
    const path = file?.path ?? comment.path
    if (!file) loose.add(path)
    byPath.set(path, [...(byPath.get(path) ?? []), comment])
  }
  const stamps = new Map(viewed.map(({ path, stamp }) => [path, stamp]))
  const rowOf = (path: string, file: Row['file']): Row => ({
    path,
    file,
    isViewed: file !== null && stamps.get(path) === file.stamp,
    comments: byPath.get(path)?.length ?? 0,
  })
  return {
    byPath,
    rows: [...listed.map((file) => rowOf(file.path, file)), ...[...loose].map((path) => rowOf(path, null))],
  }
}

/** A review's plain keys, as the shortcut sheet lists them. */
export const REVIEW_KEYS: [title: string, keys: string][] = [
  ['Next or previous file', 'J, K'],
  ['Next or previous change', 'N, P'],
  ['Mark as viewed, and go on', 'V'],
  ['Comment on the line', 'C'],
  ['Open the line in the editor', 'E'],
]

const NO_COMMENTS: Comment[] = []

export function Files({
  id,
  place,
  changes,
  notes,
}: {
  id: string
  place: Folder
  changes: Changes
  notes: Notes
}): ReactNode {
  const body = useRef<HTMLDivElement>(null)
  const controls = useRef<FileControls>(null)
  const hasKeyboard = useSelection(({ editing }) => editing === id)
  const chosen = useRemembered((all) => all[id]?.path)
  const { rows, byPath } = useMemo(() => arrange(changes, notes), [changes, notes])
  const current = Math.max(
    0,
    rows.findIndex((row) => row.path === chosen || row.file?.oldPath === chosen),
  )
  const row = rows[current]
  // The first file stays in view when the agent adds one before it.
  useEffect(
    () => (row && row.path !== chosen ? remember(id, { path: row.path, topLine: undefined }) : undefined),
    [id, row, chosen],
  )
  const isEmpty = row === undefined
  useEffect(() => {
    if (hasKeyboard && !body.current?.contains(document.activeElement))
      body.current?.focus({ preventScroll: true })
  }, [hasKeyboard, isEmpty, row?.path])
  if (!row) return <p className="review-message muted">No changes against {changes.base}.</p>

  const { path, file, isViewed } = row
  const choose = (index: number): void =>
    rows[index] && index !== current
      ? remember(id, { path: rows[index].path, topLine: undefined })
      : undefined
  const step = (direction: 1 | -1): unknown =>
    controls.current?.step(direction) || choose(current + direction)
  const markViewed = (isOn: boolean): void =>
    attempt(
      'The mark was not saved',
      () => file && tundra.reviews.markViewed(place, path, isOn ? file.stamp : null),
    )
  const edit = (): void =>
    attempt('The file was not opened', async () =>
      runEditor(await tundra.reviews.edit(place, path, controls.current?.line() ?? 1), place.host, id),
    )
  const keys: Record<string, () => unknown> = {
    j: () => choose(current + 1),
    k: () => choose(current - 1),
    n: () => step(1),
    p: () => step(-1),
    c: () => controls.current?.comment(),
    e: edit,
    v() {
      markViewed(!isViewed)
      if (!isViewed) choose(current + 1)
    },
    Escape: () => select([id]),
  }
  const onKeyDown = (event: KeyboardEvent): void => {
    const act = keys[event.key]
    if (!act || event.ctrlKey || event.metaKey || event.altKey || event.target instanceof HTMLTextAreaElement)
      return
    event.preventDefault()
    act()
  }
  const takeKeyboard = (): void => {
    if (useSelection.getState().editing !== id)
      useSelection.setState(({ focused, previous }) => ({
        selected: [id],
        editing: id,
        focused: null,
        previous: focused ?? previous,
      }))
  }
  const comments = byPath.get(path) ?? NO_COMMENTS
  const unlisted = changes.files - changes.listed.length

  return (
    <div
      ref={body}
      className="review-body"
      tabIndex={-1}
      data-takes-wheel={hasKeyboard}
      onFocus={takeKeyboard}
      onKeyDown={onKeyDown}
    >
      <div className="review-side">
        <FileList rows={rows} current={current} choose={choose} />
        <p className="muted clipped">
          {rows.filter((each) => each.isViewed).length} of {count(changes.files, 'file')} viewed
          {unlisted > 0 && `; ${unlisted.toLocaleString('en')} are not listed`}
        </p>
      </div>
      <section className="review-main" aria-label={path}>
        <div className="review-path">
          <code className="clipped grow" title={path}>
            {file?.oldPath ? `${file.oldPath} → ${path}` : path}
          </code>
          <IconButton
            icon={ChevronUp}
            label="Previous change"
            title="Previous change (P). Previous file (K)"
            onClick={() => step(-1)}
          />
          <IconButton
            icon={ChevronDown}
            label="Next change"
            title="Next change (N). Next file (J)"
            onClick={() => step(1)}
          />
          <IconButton
            icon={MessageSquarePlus}
            label="Comment on this line"
            title="Comment on this line (C), or click a line’s number"
            onClick={keys.c}
          />
          <IconButton
            icon={SquareArrowOutUpRight}
            label="Open in editor"
            title="Open this line in the editor (E)"
            onClick={edit}
          />
          <label title="Viewed (V)">
            <input
              type="checkbox"
              checked={isViewed}
              disabled={!file}
              onChange={({ target }) => markViewed(target.checked)}
            />{' '}
            Viewed
          </label>
        </div>
        {file ? (
          <FileView key={path} ref={controls} id={id} place={place} file={file} comments={comments} />
        ) : (
          <div className="review-message">
            <p className="muted">This file has no changes any more.</p>
            <LooseComments place={place} comments={comments} />
          </div>
        )}
      </section>
    </div>
  )
}

export function LiveReview({
  node: { id, host, folder },
  name,
}: {
  node: CanvasNodeOf<'review'>
  name: string
}): ReactNode {
  const place = useMemo(() => ({ host, folder }), [host, folder])
  const { changes, problem } = useChanges(id, place)
  const notes = useNotes(place)
  const task = useTasks(({ all }) => taskIn(place, all))
  // Its group must not show other figures than it does.
  useEffect(() => void (task && changes && readTask(task)), [task, changes])
  return (
    <div className="review-frame">
      <div className="title-bar" onPointerDown={(event) => startMove(event, id)}>
        <FileDiff className="muted" aria-hidden />
        <span className="terminal-name clipped" title={folder}>
          {name}
        </span>
        {changes && <span className="muted clipped">against {changes.base}</span>}
        {changes && <Counts {...changes} />}
        <span className="grow" />
        <SendButton place={place} comments={notes.comments.length} />
        {task && !isReadOnly() && (
          <NodeMenu id={id} entries={TASK_COMMANDS}>
            <button className="button">
              Finish <ChevronDown aria-hidden />
            </button>
          </NodeMenu>
        )}
        <IconButton icon={X} label="Close review" onClick={() => void closeNodes([id])} />
      </div>
      {problem && (
        <p className="review-note problem" role="alert">
          {problem}
        </p>
      )}
      {changes && <Files id={id} place={place} changes={changes} notes={notes} />}
    </div>
  )
}
