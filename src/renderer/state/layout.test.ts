import fc from 'fast-check'
import { expect, test } from 'vitest'
import { type CanvasNode, patchOf } from '../../shared/layout'
import { MAX_NODES } from '../../shared/limits'
import { anyNode } from '../../shared/testing/any-node'
import { useNotices } from '../ui/notices'
import { beginGesture, changeWithoutUndo, edit, endGesture, useLayout } from './layout'
import { stepThroughHistory } from './undo'

const placed = anyNode.chain((node) =>
  fc.constantFrom('a', 'b').map((workspace): CanvasNode => ({
    ...node,
    ...(node.kind === 'terminal' && { transient: false }),
    workspace,
  })),
)
const anyPatch = fc
  .array(fc.tuple(placed, fc.boolean()), { minLength: 1, maxLength: 3 })
  .map((changes) =>
    Object.fromEntries(changes.map(([node, isRemoved]) => [node.id, isRemoved ? null : node])),
  )
const anyGesture = fc.array(anyPatch, { minLength: 1, maxLength: 4 })

const nodes = () => useLayout.getState().nodes
const go = (direction: 'undo' | 'redo') =>
  useLayout.setState((state) => stepThroughHistory(state.nodes, state.history, direction))

function startWith(first: CanvasNode[]) {
  useLayout.setState({
    nodes: patchOf(first),
    history: { undo: [], redo: [] },
    gesture: null,
  })
}

test('any edits, undone one gesture at a time, give back each earlier layout, and redone each later one', () => {
  fc.assert(
    fc.property(fc.array(placed), fc.array(anyGesture, { maxLength: 15 }), (first, gestures) => {
      startWith(first)
      const layouts = [nodes()]
      for (const patches of gestures) {
        const steps = useLayout.getState().history.undo.length
        if (patches.length > 1) beginGesture()
        for (const patch of patches) edit(patch)
        endGesture()
        // An edit that changes nothing is no step.
        if (useLayout.getState().history.undo.length > steps) layouts.push(nodes())
        else expect(nodes()).toEqual(layouts.at(-1))
      }
      for (const layout of layouts.toReversed()) {
        expect(nodes()).toEqual(layout)
        go('undo')
      }
      for (const layout of layouts) {
        expect(nodes()).toEqual(layout)
        go('redo')
      }
    }),
  )
})

test('undo leaves alone a terminal that a script added since', () => {
  fc.assert(
    fc.property(anyPatch, placed, (patch, node) => {
      startWith([])
      edit(patch)
      const added = patchOf([{ ...node, id: 'tscript0' }])
      changeWithoutUndo(added)
      go('undo')
      expect(nodes()).toEqual(added)
    }),
  )
})

test('nothing more goes into a full workspace, which can still be arranged', () => {
  const box = { x: 0, y: 0, width: 9, height: 9, z: 0, color: null }
  const note = (id: string, workspace: string): CanvasNode => ({
    ...box,
    kind: 'note',
    id,
    workspace,
    text: '',
  })
  startWith([note('other', 'b'), ...Array.from({ length: MAX_NODES }, (_, at) => note(String(at), 'a'))])
  edit({ other: note('other', 'a') })
  expect(nodes().other?.workspace).toBe('b')
  expect(useNotices.getState().notices).toMatchObject([{ detail: 'A workspace holds at most 5,000 items' }])
  edit({ 7: { ...note('7', 'a'), x: 50 } })
  expect(nodes()[7]?.x).toBe(50)
})

test.each([{ x: 1e8 + 1 }, { y: NaN }, { width: 2e6 }])(
  'an edit to %o, which could not be saved, is refused',
  (to) => {
    const box = { x: 0, y: 0, width: 9, height: 9, z: 0, color: null }
    const note: CanvasNode = { ...box, kind: 'note', id: 'n', workspace: 'a', text: '' }
    startWith([note])
    edit({ n: { ...note, ...to } })
    expect(nodes()).toEqual({ n: note })
    expect(useNotices.getState().notices).toMatchObject([
      { detail: expect.stringContaining(`(${Object.keys(to)[0]}: `) },
    ])
  },
)
