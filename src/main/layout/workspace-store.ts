import { EventEmitter } from 'node:events'
import { mkdirSync, readdirSync, renameSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { keptPath } from '../../core/storage/stored-file'
import { messageOf } from '../../shared/errors'
import type { Notice } from '../../shared/notice'
import type { SessionId } from '../../shared/session'
import { checkSettings, type Settings } from '../../shared/settings'
import { type Workspace, workspaceId, workspaceSchema } from '../../shared/workspace'
import { loadWorkspaceFile, saveWorkspaceFile, type WorkspaceFile } from './workspace-file'

const RETRY_MS = 500

/** The workspaces on disk. The renderer edits them; this holds the latest of each and writes it. */
export class WorkspaceStore extends EventEmitter<{ changed: [] }> {
  private readonly dir: string
  private readonly files = new Map<string, WorkspaceFile>()
  private readonly unsaved = new Set<string>()
  /** Those whose last write failed. */
  private readonly failures = new Set<string>()
  private retry: NodeJS.Timeout | undefined
  private writes: Promise<void> = Promise.resolve()
  private overrides: Map<SessionId, Partial<Settings>> | null = null
  isFirstRun: boolean

  constructor(
    dataDir: string,
    private readonly notify: (notice: Notice) => void,
  ) {
    super()
    this.dir = join(dataDir, 'workspaces')
    mkdirSync(this.dir, { recursive: true, mode: 0o700 })
    const names = readdirSync(this.dir).filter((name) => name.endsWith('.json'))
    this.isFirstRun = names.length === 0
    for (const id of names.map((name) => basename(name, '.json')).sort()) this.open(id)
    if (this.files.size === 0)
      this.save(
        workspaceSchema.parse({ id: 'main', name: 'Main', createdAt: Date.now(), camera: null, nodes: [] }),
      )
  }

  /** Resolves once every change so far is on disk, or has failed one more time. */
  get saved(): Promise<void> {
    this.writeFailed()
    return this.writes
  }

  all(): Workspace[] {
    return [...this.files.values()]
      .map(({ workspace }) => workspace)
      .sort((a, b) => a.createdAt - b.createdAt)
  }

  /** The setting overrides of the workspace that shows this session. */
  overridesOf(id: SessionId): Partial<Settings> | undefined {
    this.overrides ??= new Map(
      this.all().flatMap(({ settings, nodes }) => {
        const { values } = checkSettings(settings)
        return nodes.map((node) => [node.id, values] as const)
      }),
    )
    return this.overrides.get(id)
  }

  save(workspace: Workspace): void {
    const { id } = workspace
    this.files.set(id, { workspace, unreadable: this.files.get(id)?.unreadable ?? [] })
    this.overrides = null
    this.emit('changed')
    this.writeSoon(id)
  }

  async remove(id: string): Promise<void> {
    this.files.delete(id)
    this.failures.delete(id)
    this.overrides = null
    this.emit('changed')
    await this.saved
    await Promise.all([this.path(id), `${this.path(id)}.last-good`].map((path) => rm(path, { force: true })))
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
    const file = this.files.get(id)
    if (!file) return void this.failures.delete(id)
    try {
      await saveWorkspaceFile(this.path(id), file)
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
    const taken = new Set(this.all().flatMap(({ nodes }) => nodes.map((node) => node.id)))
    const { file, problem } = loadWorkspaceFile(this.path(id), taken)
    // The file's name is the id, so a copy of a file is a workspace of its own.
    if (file) this.files.set(id, { ...file, workspace: { ...file.workspace, id } })
    if (problem) {
      const outcome = file
        ? 'Its last good copy is open.'
        : 'It has no good copy; its sessions are listed under Memory.'
      const kept = keptPath(this.path(id))
      const detail = `The cause: ${problem}. ${outcome} The file is kept as ${kept}`
      this.notify({ tone: 'warning', title: 'A workspace file could not be read', detail })
      if (file) this.save({ ...file.workspace, id })
      else renameSync(this.path(id), kept)
    } else if (file && file.unreadable.length > 0) {
      const detail = `${file.unreadable.length} of its items could not be read, or are in another workspace. They stay in ${this.path(id)}`
      this.notify({ tone: 'warning', title: `Part of “${file.workspace.name}” is not shown`, detail })
    }
  }
}
