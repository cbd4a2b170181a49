import { type ReactNode, useLayoutEffect } from 'react'
import { startMove } from '../../canvas/node-gestures'
import { NodeFrame } from '../../canvas/NodeFrame'
import { beginGesture, edit, endGesture } from '../../state/layout'
import type { CanvasNode } from '../../state/layout-patches'
import { useView } from '../../state/selection'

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
