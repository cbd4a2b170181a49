import { join } from 'node:path'
import { z } from 'zod'
import type { Format } from '../../core/storage/stored-file'
import type { Installation } from '../../core/installation'
import { cellSchema } from '../../shared/bridge/workspaces'
import type { Size } from '../../shared/geometry'
import { entryOf } from '../../shared/layout'

const schema = z.object({
  window: z
    .object({ x: z.int(), y: z.int(), width: z.int().min(1), height: z.int().min(1), maximized: z.boolean() })
    .nullable()
    .default(null),
  activeWorkspace: z.string().nullable().default(null),
  /** The size of a character in each workspace, as the window last measured it. */
  cells: z.record(z.string(), cellSchema).default({}),
  /** For each host, the stopped sessions that a notice has listed, each with the time of its launch. */
  listedStops: z.record(z.string(), z.array(z.string())).default({}),
  quitExplained: z.boolean().default(false),
  /** A quit has also said that the watcher goes on, which the first release had none of. */
  watcherExplained: z.boolean().default(false),
})
type State = z.infer<typeof schema>
const format: Format<State> = { version: 1, schema }

/** What the app remembers about itself between launches. */
export class AppState {
  private readonly path: string
  value: State
  /** Resolves once every change so far is on disk. */
  saved: Promise<void> = Promise.resolve()

  constructor(private readonly installation: Pick<Installation, 'dataDir' | 'files' | 'log'>) {
    this.path = join(installation.dataDir, 'app-state.json')
    this.value = installation.files.load(this.path, format).value ?? schema.parse({})
  }

  /** Gives true if it differs from the one that was stored. */
  storeCell(workspace: string, cell: Size): boolean {
    const stored = entryOf(this.value.cells, workspace)
    if (stored?.width === cell.width && stored.height === cell.height) return false
    this.update({ cells: { ...this.value.cells, [workspace]: cell } })
    return true
  }

  update(change: Partial<State>): void {
    this.value = { ...this.value, ...change }
    const { files, log } = this.installation
    this.saved = this.saved.then(() => files.save(this.path, this.value, format)).catch(log.warn)
  }
}
