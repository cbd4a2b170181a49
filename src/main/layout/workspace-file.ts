import { mkdirSync, readdirSync, renameSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { z } from 'zod'
import { parseJson } from '../../core/storage/files'
import { encodeStored, type Format, keptPath, type StoredFiles } from '../../core/storage/stored-file'
import { messageOf } from '../../shared/errors'
import { MAX_NODES, requireFileFits } from '../../shared/limits'
import { LAYOUT_VERSION, migrateLayout, nodeSchema } from '../../shared/node-formats'
import type { Notice } from '../../shared/notice'
import { type Workspace, workspaceId, workspaceSchema } from '../../shared/workspace'

const RETRY_MS = 500

const storedSchema = workspaceSchema.extend({ nodes: z.array(z.unknown()).max(MAX_NODES * 2) })
const format: Format<z.infer<typeof storedSchema>> = {
  version: LAYOUT_VERSION,
  schema: storedSchema,
  parse(text) {
    requireFileFits(Buffer.byteLength(text))
    return migrateLayout(parseJson(text))
  },
}

export interface WorkspaceFile {
  workspace: Workspace
  /** Nodes that could not be read. They are written back as they were. */
  unreadable: unknown[]
}

/** A node can be in one workspace only, so one whose id is `taken`, as in a copied file, is not read. */
export function loadWorkspaceFile(
  files: StoredFiles,
  path: string,
  taken = new Set<string>(),
): { file: WorkspaceFile | null; problem: string | null } {
  const { value, problem } = files.load(path, format)
  if (!value) return { file: null, problem }
  const parsed = value.nodes
    .map((node) => nodeSchema.safeParse(node).data)
    .map((node) => (node && taken.has(node.id) ? undefined : node))
  const workspace = { ...value, nodes: parsed.filter((node) => node !== undefined) }
  return { file: { workspace, unreadable: value.nodes.filter((_, at) => !parsed[at]) }, problem }
}

/** Rejects, and leaves the file as it is, rather than write one that could not be opened. */
export async function saveWorkspaceFile(
  files: StoredFiles,
  path: string,
  { workspace, unreadable }: WorkspaceFile,
): Promise<void> {
  const stored = { ...workspace, nodes: [...workspace.nodes, ...unreadable] }
  requireFileFits(Buffer.byteLength(encodeStored(stored, format)))
  await files.save(path, stored, format)
}

/** The folder with one file for each workspace. It writes them one at a time, and retries a write that fails. */
export class WorkspaceFiles {
  private readonly dir: string
  private readonly files: StoredFiles
  /** The nodes in each workspace's file that could not be read. */
  private readonly unreadable = new Map<string, unknown[]>()
  private readonly unsaved = new Set<string>()
  /** The workspaces whose last write failed. */
  private readonly failures = new Set<string>()
  private retry: NodeJS.Timeout | undefined
  private writes: Promise<void> = Promise.resolve()

  /** `current` gives a workspace as it is at the moment of writing, or `null` if it has been deleted. */
  constructor(
    { dataDir, files }: { dataDir: string; files: StoredFiles },
    private readonly notify: (notice: Notice) => void,
    private readonly current: (id: string) => Workspace | null,
  ) {
    this.files = files
    this.dir = join(dataDir, 'workspaces')
    mkdirSync(this.dir, { recursive: true, mode: 0o700 })
  }

  ids(): string[] {
    const names = readdirSync(this.dir).filter((name) => name.endsWith('.json'))
    return names.map((name) => basename(name, '.json')).sort()
  }

  /** Reads every workspace that can be read, and tells the user of the others. */
  openAll(): Workspace[] {
    const taken = new Set<string>()
    return this.ids().flatMap((id) => {
      const workspace = this.open(id, taken)
      for (const node of workspace?.nodes ?? []) taken.add(node.id)
      return workspace ?? []
    })
  }

  /** Resolves once every change so far is on disk, or has failed one more time. */
  flush(): Promise<void> {
    this.writeFailed()
    return this.writes
  }

  private path(id: string): string {
    return join(this.dir, `${id}.json`)
  }

  writeSoon(id: string): void {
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
      const workspace = this.current(id)
      if (workspace) {
        await saveWorkspaceFile(this.files, path, { workspace, unreadable: this.unreadable.get(id) ?? [] })
      } else {
        this.unreadable.delete(id)
        await Promise.all([path, `${path}.last-good`].map((file) => rm(file, { force: true })))
      }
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

  private open(id: string, taken: Set<string>): Workspace | null {
    if (!workspaceId.safeParse(id).success) {
      const detail = `${this.path(id)} was not opened. A workspace file's name has only a to z, digits and dashes.`
      this.notify({ tone: 'warning', title: 'A workspace file was skipped', detail })
      return null
    }
    const { file, problem } = loadWorkspaceFile(this.files, this.path(id), taken)
    if (file) this.unreadable.set(id, file.unreadable)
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
    // The file's name is the id, so a copy of a file is a workspace of its own.
    return file && { ...file.workspace, id }
  }
}
