import { EventEmitter } from 'node:events'
import { mkdirSync, readdirSync, renameSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { basename, join } from 'node:path'
import type { z } from 'zod'
import { keptPath, type StoredFiles } from '../../core/storage/stored-file'
import { messageOf } from '../../shared/errors'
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
import { requireNodesFit } from '../../shared/limits'
import { nodeSchema } from '../../shared/node-formats'
import type { Notice } from '../../shared/notice'
import type { SessionId } from '../../shared/session'
import { checkSettings, type Settings } from '../../shared/settings'
import { type Camera, type Workspace, workspaceId, workspaceSchema } from '../../shared/workspace'
import { loadWorkspaceFile, saveWorkspaceFile } from './workspace-file'

const RETRY_MS = 500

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
  private readonly dir: string
  private readonly files: StoredFiles
  /** The nodes in each workspace's file that could not be read. */
  private readonly unreadable = new Map<string, unknown[]>()
  private readonly unsaved = new Set<string>()
  /** Those whose last write failed. */
  private readonly failures = new Set<string>()
  private retry: NodeJS.Timeout | undefined
  private writes: Promise<void> = Promise.resolve()
  private readonly overrides = new WeakMap<object, Partial<Settings>>()
  isFirstRun: boolean

  constructor(
    { dataDir, files }: { dataDir: string; files: StoredFiles },
    private readonly notify: (notice: Notice) => void,
  ) {
    super()
    this.files = files
    this.dir = join(dataDir, 'workspaces')
    mkdirSync(this.dir, { recursive: true, mode: 0o700 })
    const names = readdirSync(this.dir).filter((name) => name.endsWith('.json'))
    this.isFirstRun = names.length === 0
    for (const id of names.map((name) => basename(name, '.json')).sort()) this.open(id)
    if (Object.keys(this.layout.workspaces).length === 0)
      this.save(
        workspaceSchema.parse({ id: 'main', name: 'Main', createdAt: Date.now(), camera: null, nodes: [] }),
      )
  }

  /** Resolves once every change so far is on disk, or has failed one more time. */
  get saved(): Promise<void> {
    this.writeFailed()
    return this.writes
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
    this.writeSoon(workspace.id)
  }

  /** No client is told, since each has a camera of its own. */
  storeCamera(id: string, camera: Camera): void {
    this.layout = applyPatch(this.layout, { workspaces: { [id]: { camera } } })
    if (entryOf(this.layout.workspaces, id)) this.writeSoon(id)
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
    for (const id of new Set([...homes, ...Object.keys(patch.workspaces)])) this.writeSoon(id)
    for (const [id, change] of Object.entries(patch.workspaces)) if (!change) this.unreadable.delete(id)
    this.emit('changed', { revision: ++this.revision, patch })
  }

  private path(id: string): string {
    return join(this.dir, `${id}.json`)
  }

  private writeSoon(id: string): void {
    if (this.unsaved.has(id)) return
    this.unsaved.add(id)
    this.writes = this.writes.then(() => this.write(id))
  }

  private writeFailed(): void {
    for (const id of this.failures.keys()) this.writeSoon(id)
  }

  private async write(id: string): Promise<void> {
    this.unsaved.delete(id)
    const path = this.path(id)
    try {
      if (entryOf(this.layout.workspaces, id)) {
        const unreadable = this.unreadable.get(id) ?? []
        await saveWorkspaceFile(this.files, path, { workspace: workspaceIn(this.layout, id), unreadable })
      } else await Promise.all([path, `${path}.last-good`].map((file) => rm(file, { force: true })))
      if (this.failures.delete(id) && this.failures.size === 0)
        this.notify({ key: 'save', tone: 'info', title: 'The layout is saved again' })
    } catch (error) {
      const detail = `${messageOf(error)}\nIt will be saved as soon as it can be, if Tundra is still open.`
      if (this.failures.size === 0)
        this.notify({ key: 'save', tone: 'error', title: 'The layout could not be saved', detail })
      this.failures.add(id)
      clearTimeout(this.retry)
      this.retry = setTimeout(() => this.writeFailed(), RETRY_MS).unref()
    }
  }

  private open(id: string): void {
    if (!workspaceId.safeParse(id).success) {
      const detail = `${this.path(id)} was not opened. A workspace file's name has only a to z, digits and dashes.`
      return this.notify({ tone: 'warning', title: 'A workspace file was skipped', detail })
    }
    const taken = new Set(Object.keys(this.layout.nodes))
    const { file, problem } = loadWorkspaceFile(this.files, this.path(id), taken)
    if (file) {
      // The file's name is the id, so a copy of a file is a workspace of its own.
      this.layout = applyPatch(this.layout, layoutOf([{ ...file.workspace, id }]))
      this.unreadable.set(id, file.unreadable)
    }
    if (problem) {
      const outcome = file
        ? 'Its last good copy is open.'
        : 'It has no good copy; its terminals get new places.'
      const kept = keptPath(this.path(id))
      const detail = `The cause: ${problem}. ${outcome} The file is kept as ${kept}`
      this.notify({ tone: 'warning', title: 'A workspace file could not be read', detail })
      if (file) this.writeSoon(id)
      else renameSync(this.path(id), kept)
    } else if (file && file.unreadable.length > 0) {
      const detail = `${file.unreadable.length} of its items could not be read, or are in another workspace. They stay in ${this.path(id)}`
      this.notify({ tone: 'warning', title: `Part of “${file.workspace.name}” is not shown`, detail })
    }
  }
}
