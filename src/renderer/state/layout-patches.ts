import { type LayoutNode, textOf } from '../../shared/node-formats'

export type CanvasNode = LayoutNode & { workspace: string }
export type Nodes = Record<string, CanvasNode>

/** The new value of each node that changes; `null` removes it. */
export type Patch = Record<string, CanvasNode | null>

export function patchOf(nodes: CanvasNode[]): Patch {
  return Object.fromEntries(nodes.map((node) => [node.id, node]))
}

export const removalOf = (ids: string[]): Patch => Object.fromEntries(ids.map((id) => [id, null]))

export function applyPatch(nodes: Nodes, patch: Patch): Nodes {
  const next = { ...nodes }
  for (const [id, node] of Object.entries(patch)) {
    if (node) next[id] = node
    else delete next[id]
  }
  return next
}

/** Whether the change takes more room in the node's workspace. */
export const grows = (before: CanvasNode | undefined, after: CanvasNode): boolean =>
  before?.workspace !== after.workspace || textOf(after).length > textOf(before).length

/** The patch that takes this one back. */
export function inverseOf(nodes: Nodes, patch: Patch): Patch {
  return Object.fromEntries(Object.keys(patch).map((id) => [id, nodes[id] ?? null]))
}

/**
 * The undo history. It holds patches and not whole layouts, so that an undo leaves alone what scripts have
 * added since.
 */
export interface History {
  undo: Patch[]
  redo: Patch[]
}

const KEPT_STEPS = 500

export function addUndoStep(history: History, inverse: Patch): History {
  return { undo: [...history.undo.slice(1 - KEPT_STEPS), inverse], redo: [] }
}

export function stepThroughHistory(
  nodes: Nodes,
  history: History,
  direction: keyof History,
): { nodes: Nodes; history: History } {
  const patch = history[direction].at(-1)
  if (!patch) return { nodes, history }
  const back = direction === 'undo' ? 'redo' : 'undo'
  return {
    nodes: applyPatch(nodes, patch),
    history: {
      ...history,
      [direction]: history[direction].slice(0, -1),
      [back]: [...history[back], inverseOf(nodes, patch)],
    },
  }
}

/** Removes nodes that can never come back from every step of the history. */
export function forgetNodes(
  history: History,
  isGone: (id: string, node: CanvasNode | null) => boolean,
): History {
  const clean = (steps: Patch[]): Patch[] =>
    steps
      .map((patch) => Object.entries(patch).filter(([id, node]) => !isGone(id, node)))
      .filter((entries) => entries.length > 0)
      .map((entries) => Object.fromEntries(entries))
  return { undo: clean(history.undo), redo: clean(history.redo) }
}
