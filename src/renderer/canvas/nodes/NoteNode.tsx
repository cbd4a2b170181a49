import { type ReactNode, useLayoutEffect } from 'react'
import type { CanvasNode } from '../../workspace/layout'
import { beginGesture, edit, endGesture } from '../../workspace/layout-store'
import { useView } from '../view-store'
import { startMove } from './node-gestures'
import { NodeFrame } from './NodeFrame'

export function NoteNode({ node }: { node: CanvasNode & { kind: 'note' } }): ReactNode {
  const { id, text } = node
  const isEditing = useView(({ editing }) => editing === id)
  const stopEditing = (): void => {
    endGesture()
    useView.setState({ editing: null })
  }
  // A note that is closed or left behind mid-edit gets no blur.
  useLayoutEffect(() => (isEditing ? endGesture : undefined), [isEditing])
  return (
    <NodeFrame
      node={node}
      label={`Note: ${text.split('\n', 1)[0]?.slice(0, 60) || 'empty'}`}
      isDetailed={false}
      onPointerDown={(event) => startMove(event, id)}
      onDoubleClick={() => useView.setState({ editing: id })}
    >
      {isEditing ? (
        <textarea
          autoFocus
          className="note-text"
          aria-label="Note text"
          placeholder="Write a note"
          data-takes-wheel
          value={text}
          onFocus={({ target }) => target.setSelectionRange(text.length, text.length)}
          onChange={({ target }) => {
            // Everything typed in one visit is one step of undo.
            beginGesture()
            edit({ [id]: { ...node, text: target.value } })
          }}
          onBlur={stopEditing}
          onKeyDown={({ key }) => key === 'Escape' && stopEditing()}
        />
      ) : (
        <div className="note-text">{text || <span className="muted">Double-click to write</span>}</div>
      )}
    </NodeFrame>
  )
}
