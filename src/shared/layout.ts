import { z } from 'zod'
import { type LayoutNode, textOf } from './node-formats'
import { type Workspace, workspaceId } from './workspace'

export type CanvasNode = LayoutNode & { workspace: string }
export type Nodes = Record<string, CanvasNode>
export type WorkspaceInfo = Omit<Workspace, 'nodes'>

/** Every workspace and every node, by id. It is never changed in place. */
export interface Layout {
  workspaces: Record<string, WorkspaceInfo>
  nodes: Nodes
}

/**
 * For each node that changes: the whole node, with its `id`, to add or replace it; only some fields, which are
 * ignored if the node has gone; or `null` to remove it.
 */
export type NodesPatch = Record<string, Partial<CanvasNode> | null>

/** In a change of some fields, `settings` holds only the overrides that change, and `unset` those that go. */
export type WorkspaceChange = Partial<WorkspaceInfo> & { unset?: string[] }

/** Workspaces are added, changed and removed as nodes are. One that is removed takes its nodes with it. */
export interface LayoutPatch {
  workspaces?: Record<string, WorkspaceChange | null>
  nodes?: NodesPatch
}

/** What the service has changed. Each change has the next revision. */
export interface LayoutChange {
  revision: number
  patch: LayoutPatch
}

/** Only the outline is checked here. The service checks each node and workspace as the patch would leave it. */
export const patchSchema = z.strictObject({
  workspaces: z
    .record(
      workspaceId,
      z
        .looseObject({
          settings: z.record(z.string(), z.unknown()).optional(),
          unset: z.array(z.string()).optional(),
        })
        .nullable(),
    )
    .optional(),
  nodes: z.record(z.string(), z.looseObject({}).nullable()).optional(),
}) as z.ZodType<LayoutPatch, LayoutPatch>

/** An id can be any text, such as `constructor`. */
export const entryOf = <T>(table: Record<string, T>, id: string): T | undefined =>
  Object.hasOwn(table, id) ? table[id] : undefined

const hasEntries = (table: object = {}): boolean => Object.keys(table).length > 0
export const isEmptyPatch = ({ workspaces, nodes }: LayoutPatch): boolean =>
  !hasEntries(workspaces) && !hasEntries(nodes)

export const patchOf = (nodes: CanvasNode[]): Nodes =>
  Object.fromEntries(nodes.map((node) => [node.id, node]))
export const removalOf = (ids: string[]): NodesPatch => Object.fromEntries(ids.map((id) => [id, null]))

export const nodesIn = (nodes: Nodes, workspace: string): CanvasNode[] =>
  Object.values(nodes).filter((node) => node.workspace === workspace)

export const oldestFirst = (workspaces: Layout['workspaces']): WorkspaceInfo[] =>
  Object.values(workspaces).sort((a, b) => a.createdAt - b.createdAt)

export function layoutOf(workspaces: Workspace[]): Layout {
  return {
    workspaces: Object.fromEntries(workspaces.map(({ nodes: _nodes, ...info }) => [info.id, info])),
    nodes: patchOf(workspaces.flatMap(({ id, nodes }) => nodes.map((node) => ({ ...node, workspace: id })))),
  }
}

export function workspaceIn({ workspaces, nodes }: Layout, id: string): Workspace {
  return { ...workspaces[id]!, nodes: nodesIn(nodes, id).map(({ workspace: _workspace, ...node }) => node) }
}

/** Whether the change takes more room in the node's workspace. */
export const grows = (before: CanvasNode | undefined, after: CanvasNode): boolean =>
  before?.workspace !== after.workspace || textOf(after).length > textOf(before).length

function applyTo<T, Change extends { id?: string }>(
  table: Record<string, T>,
  changes: Record<string, Change | null> = {},
  merge: (before: T, change: Change) => T,
): Record<string, T> {
  if (!hasEntries(changes)) return table
  const next = { ...table }
  for (const [id, change] of Object.entries(changes)) {
    const before = entryOf(table, id)
    if (!change) delete next[id]
    else if (change.id !== undefined) next[id] = change as unknown as T
    else if (before) next[id] = merge(before, change)
  }
  return next
}

export const applyToNodes = (nodes: Nodes, patch?: NodesPatch): Nodes =>
  applyTo(nodes, patch, (before, change) => ({ ...before, ...change }) as CanvasNode)

function mergeWorkspace(before: WorkspaceInfo, { unset, ...change }: WorkspaceChange): WorkspaceInfo {
  if (!unset && !change.settings) return { ...before, ...change }
  const settings = { ...before.settings, ...change.settings }
  for (const key of unset ?? []) delete settings[key]
  return { ...before, ...change, settings }
}

/** What the patch leaves alone keeps its identity. */
export function applyPatch(layout: Layout, patch: LayoutPatch): Layout {
  const workspaces = applyTo(layout.workspaces, patch.workspaces, mergeWorkspace)
  const nodes = applyToNodes(layout.nodes, patch.nodes)
  const homeless = Object.keys(nodes).filter((id) => !entryOf(workspaces, nodes[id]!.workspace))
  return { workspaces, nodes: applyToNodes(nodes, removalOf(homeless)) }
}

function changedFields<T extends object>(before: T, after: T): Partial<T> {
  const isSame = (a: unknown, b: unknown): boolean => a === b || JSON.stringify(a) === JSON.stringify(b)
  const changed = Object.entries(after).filter(([key, value]) => !isSame(before[key as keyof T], value))
  return Object.fromEntries(changed) as Partial<T>
}

function changesBetween<T, Change extends object>(
  before: Record<string, T>,
  after: Record<string, T>,
  compare: (before: T, after: T) => Change,
  ids?: string[],
): Record<string, T | Change | null> {
  const changes: Record<string, T | Change | null> = {}
  if (before === after) return changes
  for (const id of ids ?? new Set([...Object.keys(before), ...Object.keys(after)])) {
    const [old, now] = [entryOf(before, id), entryOf(after, id)]
    if (old === now) continue
    const change = old && now ? compare(old, now) : (now ?? null)
    if (!change || hasEntries(change)) changes[id] = change
  }
  return changes
}

/** A change of some fields cannot take a field away, so a node that has lost one is replaced whole. */
const nodeChange = (before: CanvasNode, after: CanvasNode): Partial<CanvasNode> =>
  Object.keys(before).every((field) => field in after) ? changedFields(before, after) : after

/** The patch that turns one set of nodes into the other. `ids` spares the search, if no others can differ. */
export const nodeChanges = (before: Nodes, after: Nodes, ids?: string[]): NodesPatch =>
  changesBetween(before, after, nodeChange, ids)

function workspaceChange(before: WorkspaceInfo, after: WorkspaceInfo): WorkspaceChange {
  const { camera: _camera, settings: _settings, ...fields } = changedFields(before, after)
  const settings = changedFields(before.settings, after.settings)
  const unset = Object.keys(before.settings).filter((key) => !Object.hasOwn(after.settings, key))
  return { ...fields, ...(hasEntries(settings) && { settings }), ...(unset.length > 0 && { unset }) }
}

/** The patch that turns one layout into the other, apart from the cameras, which are each client's own. */
export const patchBetween = (before: Layout, after: Layout): Required<LayoutPatch> => ({
  workspaces: changesBetween(before.workspaces, after.workspaces, workspaceChange),
  nodes: nodeChanges(before.nodes, after.nodes),
})
