import { create } from 'zustand'
import { messageOf } from '../../shared/errors'
import {
  applyPatch,
  applyToNodes,
  type CanvasNode,
  entryOf,
  grows,
  type Layout,
  type LayoutPatch,
  layoutOf,
  nodeChanges,
  type Nodes,
  nodesIn,
  type NodesPatch,
  oldestFirst,
  type WorkspaceInfo,
} from '../../shared/layout'
import { isTransient, nodeSchema, requireNodesFit } from '../../shared/node-formats'
import type { Workspace } from '../../shared/workspace'
import { showNotice } from '../ui/notices'
import { isReadOnly } from './link'
import { addUndoStep, type History, historyWithout, joinSteps, stepWithout } from './undo'

interface LayoutState extends Layout {
  activeId: string
  history: History
  /** While a drag or the typing in a note lasts, the patch that takes all of it back. */
  gesture: NodesPatch | null
  /** Counts the changes that came from elsewhere, so that a subscriber can tell them from the user's. */
  received: number
}

/** The layout as this client shows it: the service's, with the edits that the service has not confirmed yet. */
export const useLayout = create<LayoutState>(() => ({
  workspaces: {},
  activeId: '',
  nodes: {},
  history: { undo: [], redo: [] },
  gesture: null,
  received: 0,
}))

export const nodeOf = (id: string): CanvasNode | undefined => entryOf(useLayout.getState().nodes, id)

export function activeWorkspace(): WorkspaceInfo {
  const { workspaces, activeId } = useLayout.getState()
  return workspaces[activeId]!
}

let shown = { nodes: {} as Nodes, activeId: '', list: [] as CanvasNode[] }

/**
 * The open workspace's nodes, back to front. It is read in every frame, so the array is reused until they
 * change.
 */
export function shownNodes({ nodes, activeId }: LayoutState = useLayout.getState()): CanvasNode[] {
  if (shown.nodes !== nodes || shown.activeId !== activeId) {
    shown = { nodes, activeId, list: nodesIn(nodes, activeId).sort((a, b) => a.z - b.z) }
  }
  return shown.list
}

export const frontZ = (): number => (shownNodes().at(-1)?.z ?? 0) + 1

/** Applies a change that is not the user's edit, and so is left out of the undo history. */
export function changeWithoutUndo(patch: NodesPatch): void {
  useLayout.setState(({ nodes }) => ({ nodes: applyToNodes(nodes, patch) }))
}

/** The patch that makes the scripts' terminals among these nodes stay after they end. */
const keeping = (nodes: Nodes, ids: string[]): NodesPatch =>
  Object.fromEntries(
    ids.flatMap((id) => {
      const node = entryOf(nodes, id)
      return node && isTransient(node) ? [[id, { transient: false }]] : []
    }),
  )

/** The user has touched these nodes, so they stay on the canvas even if a script started them. */
export function keepNodes(ids: string[]): void {
  const patch = keeping(useLayout.getState().nodes, ids)
  if (Object.keys(patch).length > 0) changeWithoutUndo(patch)
}

function requireStorable(node: CanvasNode): void {
  const issue = nodeSchema.safeParse(node).error?.issues[0]
  if (issue) throw new Error(`It could not be saved that way (${issue.path.join('.')}: ${issue.message}).`)
}

/**
 * Tells the user if the service would refuse an edit, which would take the edits sent with it along. Only a
 * workspace that grows is checked for size, so a full one can still be arranged.
 */
function fits(before: Nodes, after: Nodes, ids: string[]): boolean {
  const changed = ids.flatMap((id) => entryOf(after, id) ?? [])
  const grown = changed.filter((node) => grows(entryOf(before, node.id), node))
  try {
    for (const id of new Set(grown.map(({ workspace }) => workspace))) requireNodesFit(nodesIn(after, id))
    for (const node of changed) requireStorable(node)
    return true
  } catch (error) {
    showNotice({ key: 'limit', tone: 'error', title: 'That does not fit', detail: messageOf(error) })
    return false
  }
}

/**
 * Applies the user's edit as one step of undo, or as part of the current gesture's. An edit that passes a
 * limit is refused.
 */
export function edit(patch: NodesPatch): void {
  if (isReadOnly()) return showNotice({ key: 'input', tone: 'info', title: 'This device is read-only' })
  const ids = Object.keys(patch)
  const { nodes, history, gesture } = useLayout.getState()
  const edited = applyToNodes(nodes, patch)
  if (ids.length === 0 || !fits(nodes, edited, ids)) return
  // Undo does not make a terminal that the user has touched leave by itself again.
  const [before, after] = [nodes, edited].map((all) => applyToNodes(all, keeping(all, ids))) as [Nodes, Nodes]
  const step = nodeChanges(after, before, ids)
  useLayout.setState({
    nodes: after,
    ...(gesture ? { gesture: joinSteps(gesture, step) } : { history: addUndoStep(history, step) }),
  })
}

export function beginGesture(): void {
  useLayout.setState(({ gesture }) => ({ gesture: gesture ?? {} }))
}

export function endGesture(): void {
  useLayout.setState(({ history, gesture }) => ({
    gesture: null,
    history: addUndoStep(history, gesture ?? {}),
  }))
}

/** The state after a change that can never be undone, and that no undo may take back in part. */
function afterLastingChange(state: LayoutState, patch: LayoutPatch): Omit<LayoutState, 'received'> {
  const next = applyPatch(state, patch)
  const others = {
    nodes: nodeChanges(state.nodes, next.nodes),
    removedWorkspaces: Object.keys(state.workspaces).filter((id) => !entryOf(next.workspaces, id)),
  }
  return {
    ...next,
    activeId: (entryOf(next.workspaces, state.activeId) ?? oldestFirst(next.workspaces)[0]!).id,
    history: historyWithout(state.history, others),
    gesture: state.gesture && stepWithout(state.gesture, others),
  }
}

/** Shows what the service, a script or another client has changed. */
export function receiveChange(patch: LayoutPatch): void {
  useLayout.setState((state) => ({ ...afterLastingChange(state, patch), received: state.received + 1 }))
}

export function addWorkspace(workspace: Workspace): void {
  useLayout.setState((state) => applyPatch(state, layoutOf([workspace])))
}

/** Does nothing if the workspace has gone. */
export function updateWorkspace(id: string, changes: Partial<WorkspaceInfo>): void {
  useLayout.setState(({ workspaces }) => {
    const workspace = entryOf(workspaces, id)
    return workspace ? { workspaces: { ...workspaces, [id]: { ...workspace, ...changes } } } : {}
  })
}

/** Its nodes go with it. The last workspace stays. */
export function removeWorkspace(id: string): void {
  if (Object.keys(useLayout.getState().workspaces).length > 1)
    useLayout.setState((state) => afterLastingChange(state, { workspaces: { [id]: null } }))
}
