import { EventEmitter } from 'node:events'
import type { z } from 'zod'
import type { StoredFiles } from '../../core/storage/stored-file'
import {
  applyPatch,
  applyToNodes,
  entryOf,
  grows,
  isEmptyPatch,
  type Layout,
  type LayoutChange,
  layoutOf,
  type LayoutPatch,
  nodesIn,
  oldestFirst,
  patchBetween,
  patchOf,
  workspaceIn,
} from '../../shared/layout'
import { nodeSchema, requireNodesFit } from '../../shared/node-formats'
import type { Notice } from '../../shared/notice'
import type { SessionId } from '../../shared/session'
import { checkSettings, type Settings } from '../../shared/settings'
import { type Camera, type Workspace, workspaceSchema } from '../../shared/workspace'
import { WorkspaceFiles } from './workspace-file'

/** Throws if a value is wrong, or if the schema does not know one of its fields. */
function parsed<T extends { id: string }>(schema: z.ZodType<T>, id: string, value: object): T {
  const { data, error } = schema.safeParse(value)
  if (!data)
    throw new Error(
      `${id} cannot be stored that way (${error!.issues[0]!.path.join('.')}: ${error!.issues[0]!.message})`,
    )
  const unknown = Object.keys(value).find((key) => !Object.hasOwn(data, key))
  if (unknown) throw new Error(`${id} has no field named ${unknown}`)
  if (data.id !== id) throw new Error(`${id} cannot be given the id ${data.id}`)
  return data
}

const infoSchema = workspaceSchema.omit({ nodes: true })

/** Only a workspace that grows is checked for size, so a full one can still be arranged. */
function checkedResult(layout: Layout, patch: LayoutPatch): Layout {
  const workspaces = { ...applyPatch(layout, { workspaces: patch.workspaces }).workspaces }
  if (Object.keys(workspaces).length === 0) throw new Error('The last workspace cannot be deleted')
  for (const [id, change] of Object.entries(patch.workspaces ?? {})) {
    if (change?.camera && !change.id) throw new Error('A camera is each client’s own, and is not patched')
    if (entryOf(workspaces, id)) workspaces[id] = parsed(infoSchema, id, workspaces[id]!)
  }
  const merged = applyToNodes(layout.nodes, patch.nodes)
  const changed = Object.keys(patch.nodes ?? {}).flatMap((id) => {
    if (!entryOf(merged, id)) return []
    const { workspace, ...node } = merged[id]!
    if (typeof workspace !== 'string' || !entryOf(workspaces, workspace))
      throw new Error(`No workspace has the id ${workspace}`)
    return { ...parsed(nodeSchema, id, node), workspace }
  })
  const next = applyPatch({ workspaces, nodes: merged }, { nodes: patchOf(changed) })
  const grown = changed.filter((node) => grows(entryOf(layout.nodes, node.id), node))
  for (const id of new Set(grown.map(({ workspace }) => workspace))) requireNodesFit(nodesIn(next.nodes, id))
  return next
}

/** Owns the layout: applies every change to it, announces it, and writes each workspace to its file. */
export class WorkspaceStore extends EventEmitter<{ changed: [LayoutChange] }> {
  layout: Layout = { workspaces: {}, nodes: {} }
  revision = 0
  private readonly files: WorkspaceFiles
  private readonly overrides = new WeakMap<object, Partial<Settings>>()
  isFirstRun: boolean

  constructor(installation: { dataDir: string; files: StoredFiles }, notify: (notice: Notice) => void) {
    super()
    this.files = new WorkspaceFiles(installation, notify, (id) =>
      entryOf(this.layout.workspaces, id) ? workspaceIn(this.layout, id) : null,
    )
    this.isFirstRun = this.files.ids().length === 0
    this.layout = layoutOf(this.files.openAll())
    if (Object.keys(this.layout.workspaces).length === 0)
      this.save(
        workspaceSchema.parse({ id: 'main', name: 'Main', createdAt: Date.now(), camera: null, nodes: [] }),
      )
  }

  /** Resolves once every change so far is on disk, or has failed one more time. */
  get saved(): Promise<void> {
    return this.files.flush()
  }

  /** Oldest first. */
  all(): Workspace[] {
    return oldestFirst(this.layout.workspaces).map(({ id }) => workspaceIn(this.layout, id))
  }

  /** The setting overrides of the workspace that shows this session. */
  overridesOf(id: SessionId): Partial<Settings> | undefined {
    const node = this.layout.nodes[id]
    if (!node) return undefined
    const { settings } = this.layout.workspaces[node.workspace]!
    if (!this.overrides.has(settings)) this.overrides.set(settings, checkSettings(settings).values)
    return this.overrides.get(settings)
  }

  /** Applies all of a client's patch, or throws and applies none of it. */
  patch(patch: LayoutPatch): void {
    this.commit(checkedResult(this.layout, patch))
  }

  /** Applies the service's own change, which no limit holds back. */
  change(patch: LayoutPatch): void {
    this.commit(applyPatch(this.layout, patch))
  }

  /** Adds or replaces a whole workspace. A node that another workspace had moves to this one. */
  save(workspace: Workspace): void {
    const { workspaces, nodes } = layoutOf([workspace])
    const others = Object.values(this.layout.nodes).filter((node) => node.workspace !== workspace.id)
    this.commit({
      workspaces: { ...this.layout.workspaces, ...workspaces },
      nodes: { ...patchOf(others), ...nodes },
    })
    this.files.writeSoon(workspace.id)
  }

  /** No client is told, since each has a camera of its own. */
  storeCamera(id: string, camera: Camera): void {
    this.layout = applyPatch(this.layout, { workspaces: { [id]: { camera } } })
    if (entryOf(this.layout.workspaces, id)) this.files.writeSoon(id)
  }

  private commit(next: Layout): void {
    const before = this.layout
    const patch = patchBetween(before, next)
    this.layout = next
    if (isEmptyPatch(patch)) return
    // A node that moves is written to its new file before it leaves the old one, so a crash cannot lose it.
    const homes = [next, before].flatMap(({ nodes }) =>
      Object.keys(patch.nodes).flatMap((id) => entryOf(nodes, id)?.workspace ?? []),
    )
    for (const id of new Set([...homes, ...Object.keys(patch.workspaces)])) this.files.writeSoon(id)
    this.emit('changed', { revision: ++this.revision, patch })
  }
}
