import { join } from 'node:path'
import { z } from 'zod'
import { type LedgerEntry, ledgerEntry, touchesOnlyViewer } from '../../shared/reclamation'
import type { Installation } from '../installation'
import { coalesce } from '../scheduling/queues'
import { parseJsonQuickly } from '../storage/files'
import type { Format } from '../storage/stored-file'

/** This many entries about viewers are kept, and as many about processes, so that neither kind pushes out the other. */
const KEPT_ENTRIES = 200

const format: Format<{ entries: LedgerEntry[] }> = {
  // Version 1 has the same shape, and knows only the actions detach, release, hibernate, sleep and end.
  version: 2,
  schema: z.object({ entries: z.array(ledgerEntry) }),
  parse: parseJsonQuickly,
}

function newestOfEachKind(entries: LedgerEntry[]): LedgerEntry[] {
  const counts = { viewer: 0, process: 0 }
  return entries.filter(
    ({ action }) => ++counts[touchesOnlyViewer(action) ? 'viewer' : 'process'] <= KEPT_ENTRIES,
  )
}

/** What was reclaimed, when, why and to what gain. The service and the CLI both add to it. */
export class Ledger {
  private readonly path: string
  /** Newest first. They stay here for as long as the disk refuses them. */
  private unsaved: LedgerEntry[] = []
  private saving: Promise<void> = Promise.resolve()
  private readonly save: () => Promise<void>

  constructor(private readonly installation: Installation) {
    this.path = join(installation.dataDir, 'ledger.json')
    this.save = coalesce(() =>
      installation.local.withLock('ledger', async () => {
        const added = this.unsaved
        await installation.files.save(this.path, { entries: this.withStored(added) }, format)
        this.unsaved = this.unsaved.filter((entry) => !added.includes(entry))
      }),
    )
  }

  /** Resolves once it is on disk, or that has failed. */
  add(entry: LedgerEntry): Promise<void> {
    this.unsaved = newestOfEachKind([entry, ...this.unsaved])
    return (this.saving = this.save().catch(this.installation.log.warn))
  }

  /** Newest first. */
  async entries(): Promise<LedgerEntry[]> {
    for (let awaited; awaited !== this.saving;) await (awaited = this.saving)
    return this.withStored(this.unsaved)
  }

  private withStored(added: LedgerEntry[]): LedgerEntry[] {
    return newestOfEachKind([
      ...added,
      ...(this.installation.files.load(this.path, format).value?.entries ?? []),
    ])
  }
}
