import { create } from 'zustand'
import { messageOf } from '../../shared/errors'
import { requireNodesFit } from '../../shared/limits'
import { isTransient, nodeSchema } from '../../shared/node-formats'
import type { Workspace } from '../../shared/workspace'
import { showNotice } from '../ui/notices'
import {
  addUndoStep,
  applyPatch,
  type CanvasNode,
  forgetNodes,
  grows,
  type History,
  inverseOf,
  type Nodes,
  type Patch,
  patchOf,
} from './layout-patches'

export type WorkspaceInfo = Omit<Workspace, 'nodes'>

interface LayoutState {
  workspaces: Record<string, WorkspaceInfo>
  activeId: string
  /** The nodes of every workspace, by id. */
  nodes: Nodes
  history: History
  /** While a drag lasts, the patch that takes all of it back. */
  gesture: Patch | null
}

export const useLayout = create<LayoutState>(() => ({
  workspaces: {},
  activeId: '',
  nodes: {},
  history: { undo: [], redo: [] },
  gesture: null,
}))

export const nodeOf = (id: string): CanvasNode | undefined => useLayout.getState().nodes[id]

export function activeWorkspace(): WorkspaceInfo {
  const { workspaces, activeId } = useLayout.getState()
  return workspaces[activeId]!
}

export const nodesIn = (nodes: Nodes, workspace: string): CanvasNode[] =>
  Object.values(nodes).filter((node) => node.workspace === workspace)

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
export function changeWithoutUndo(patch: Patch): void {
  useLayout.setState(({ nodes }) => ({ nodes: applyPatch(nodes, patch) }))
}

const madePermanent = (nodes: (CanvasNode | null | undefined)[]): CanvasNode[] =>
  nodes.flatMap((node) => (node && isTransient(node) ? { ...node, transient: false } : []))

/** The user has touched these nodes, so they stay on the canvas even if a script started them. */
export function keepNodes(ids: string[]): void {
  const touched = madePermanent(ids.map(nodeOf))
  if (touched.length > 0) changeWithoutUndo(patchOf(touched))
}

/** One node that cannot be stored would make every later save of its workspace fail. */
function requireStorable(node: CanvasNode): void {
  const issue = nodeSchema.safeParse(node).error?.issues[0]
  if (issue) throw new Error(`It could not be saved that way (${issue.path.join('.')}: ${issue.message}).`)
}

/**
 * Tells the user if an edit passes a limit. Only a workspace that grows is checked for size, so a full one
 * can still be arranged.
 */
function fits(patch: Patch): boolean {
  const { nodes } = useLayout.getState()
  const grown = Object.values(patch).flatMap((node) =>
    node && grows(nodes[node.id], node) ? node.workspace : [],
  )
  try {
    for (const workspace of new Set(grown)) requireNodesFit(nodesIn(applyPatch(nodes, patch), workspace))
    for (const node of Object.values(patch)) if (node) requireStorable(node)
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
export function edit(patch: Patch): void {
  const ids = Object.keys(patch)
  if (ids.length === 0 || !fits(patch)) return
  keepNodes(ids)
  const kept = patchOf(madePermanent(Object.values(patch)))
  useLayout.setState(({ nodes, history, gesture }) => {
    const inverse = inverseOf(nodes, patch)
    const undoable = gesture
      ? { gesture: { ...inverse, ...gesture } }
      : { history: addUndoStep(history, inverse) }
    return { nodes: applyPatch(nodes, { ...patch, ...kept }), ...undoable }
  })
}

export function beginGesture(): void {
  useLayout.setState(({ gesture }) => ({ gesture: gesture ?? {} }))
}

export function endGesture(): void {
  useLayout.setState(({ history, gesture }) => ({
    gesture: null,
    history: gesture && Object.keys(gesture).length > 0 ? addUndoStep(history, gesture) : history,
  }))
}

export function forgetInHistory(isGone: Parameters<typeof forgetNodes>[1]): void {
  useLayout.setState(({ history }) => ({ history: forgetNodes(history, isGone) }))
}

export function addWorkspace({ nodes, ...info }: Workspace): void {
  useLayout.setState((state) => ({
    workspaces: { ...state.workspaces, [info.id]: info },
    nodes: applyPatch(state.nodes, patchOf(nodes.map((node) => ({ ...node, workspace: info.id })))),
  }))
}

export function updateWorkspace(id: string, changes: Partial<WorkspaceInfo>): void {
  useLayout.setState(({ workspaces }) => ({
    workspaces: { ...workspaces, [id]: { ...workspaces[id]!, ...changes } },
  }))
}
