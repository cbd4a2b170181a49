import { type ReactNode, useLayoutEffect } from 'react'
import type { Point } from '../../../shared/geometry'
import type { CanvasNode } from '../../../shared/layout'
import { addAndEdit, newBox } from '../../canvas/edits'
import { startMove } from '../../canvas/gestures'
import { ARRANGING_COMMANDS } from '../../canvas/menus'
import { reveal } from '../../canvas/navigate'
import type { CanvasNodeOf, NodeKind } from '../../canvas/node-kind'
import { NodeFrame } from '../../canvas/NodeFrame'
import { beginGesture, edit, endGesture } from '../../state/layout'
import { useSelection } from '../../state/selection'

const NEW_NOTE = { width: 260, height: 180 }

function NoteNode({ node }: { node: CanvasNodeOf<'note'> }): ReactNode {
  const { id, text } = node
  const isEditing = useSelection(({ editing }) => editing === id)
  const stopEditing = (): void => {
    endGesture()
    useSelection.setState({ editing: null })
  }
  // A note that is closed or left behind mid-edit gets no blur.
  useLayoutEffect(() => (isEditing ? endGesture : undefined), [isEditing])
  return (
    <NodeFrame
      node={node}
      isDetailed={false}
      onPointerDown={(event) => startMove(event, id)}
      onDoubleClick={() => useSelection.setState({ editing: id })}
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
            edit({ [id]: { text: target.value } })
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

export function newNote(at?: Point): void {
  const node: CanvasNode = { ...newBox(NEW_NOTE, at), kind: 'note', id: crypto.randomUUID(), text: '' }
  addAndEdit(node)
  reveal(node)
}

export const noteKind: NodeKind<CanvasNodeOf<'note'>> = {
  Component: NoteNode,
  smallestSize: { width: 120, height: 72 },
  titleOf: ({ text }) => `Note: ${text.split('\n', 1)[0]?.slice(0, 60) || 'empty'}`,
  menu: [['rename', ...ARRANGING_COMMANDS], ['close']],
  paletteHeading: 'Notes',
  minimapFill: (_node, theme) => ({ color: theme.muted, opacity: 0.45 }),
}
