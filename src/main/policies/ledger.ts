import { join } from 'node:path'
import { z } from 'zod'
import { type Format, loadStored, saveStored } from '../../core/storage/stored-file'
import { type LedgerEntry, ledgerEntry } from '../../shared/reclamation'
import { logProblem } from '../app/log'
import { coalesce } from '../sessions/coalesce'
import { touchesOnlyViewer } from './timers'

/** Of each kind, so that the many viewer entries never push out the few about processes. */
const KEPT_ENTRIES = 200

const format: Format<{ entries: LedgerEntry[] }> = {
  version: 1,
  schema: z.object({ entries: z.array(ledgerEntry) }),
}

/** What was reclaimed, when, why and to what gain. Newest first. */
export class Ledger {
  entries: LedgerEntry[]
  saved: Promise<void> = Promise.resolve()
  private readonly save: () => Promise<void>

  constructor(dataDir: string) {
    const path = join(dataDir, 'ledger.json')
    this.entries = loadStored(path, format).value?.entries ?? []
    this.save = coalesce(() => saveStored(path, { entries: this.entries }, format))
  }

  add(entry: LedgerEntry): void {
    const counts = { viewer: 0, process: 0 }
    this.entries = [entry, ...this.entries].filter(
      ({ action }) => ++counts[touchesOnlyViewer(action) ? 'viewer' : 'process'] <= KEPT_ENTRIES,
    )
    this.saved = this.save().catch(logProblem)
  }
}
