import { applyToNodes, entryOf, nodeChanges, type Nodes, type NodesPatch } from '../../shared/layout'

/**
 * This client's undo history. A step holds only the fields that an edit changed, so taking it back leaves
 * alone what scripts and other clients have done since.
 */
export interface History {
  undo: NodesPatch[]
  redo: NodesPatch[]
}

const KEPT_STEPS = 500

const isEmpty = (table: object): boolean => Object.keys(table).length === 0

export function addUndoStep(history: History, step: NodesPatch): History {
  return isEmpty(step) ? history : { undo: [...history.undo.slice(1 - KEPT_STEPS), step], redo: [] }
}

/** The one step that takes back two edits, given the step for each. */
export function joinSteps(earlier: NodesPatch, later: NodesPatch): NodesPatch {
  const joined = Object.entries(earlier).map(([id, change]) => {
    const isPartial = change && change.id === undefined
    return [id, isPartial ? { ...entryOf(later, id), ...change } : change] as const
  })
  return { ...later, ...Object.fromEntries(joined) } as NodesPatch
}

export function stepThroughHistory(
  nodes: Nodes,
  history: History,
  direction: keyof History,
): { nodes: Nodes; history: History } {
  const step = history[direction].at(-1)
  if (!step) return { nodes, history }
  const back = direction === 'undo' ? 'redo' : 'undo'
  const next = applyToNodes(nodes, step)
  return {
    nodes: next,
    history: {
      ...history,
      [direction]: history[direction].slice(0, -1),
      [back]: [...history[back], nodeChanges(next, nodes, Object.keys(step))],
    },
  }
}

/** What has changed by some other way than this client's edits. */
export interface OtherChanges {
  nodes: NodesPatch
  removedWorkspaces: string[]
}

/** Leaves out of a step whatever would take back the other changes, or put a node in a workspace that has gone. */
export function stepWithout(step: NodesPatch, { nodes, removedWorkspaces }: OtherChanges): NodesPatch {
  const isHomeless = (change: NodesPatch[string]): boolean =>
    removedWorkspaces.includes(change?.workspace ?? '')
  const entries = Object.entries(step)
  if (!entries.some(([id, change]) => Object.hasOwn(nodes, id) || isHomeless(change))) return step
  const kept = entries.flatMap(([id, change]): [string, NodesPatch[string]][] => {
    const other = entryOf(nodes, id)
    const wasAddedOrRemoved = other === null || other?.id !== undefined
    if (wasAddedOrRemoved || isHomeless(change)) return []
    if (!other || !change || change.id !== undefined) return [[id, change]]
    const fields = Object.entries(change).filter(([field]) => !Object.hasOwn(other, field))
    return fields.length > 0 ? [[id, Object.fromEntries(fields)]] : []
  })
  return Object.fromEntries(kept)
}

export function historyWithout({ undo, redo }: History, others: OtherChanges): History {
  const clean = (steps: NodesPatch[]): NodesPatch[] =>
    steps.map((step) => stepWithout(step, others)).filter((step) => !isEmpty(step))
  return { undo: clean(undo), redo: clean(redo) }
}
