import { z } from 'zod'
import type { SessionId } from './session'

const reclaimAction = z.enum([
  'detach',
  'release',
  'hibernate',
  'sleep',
  'page-out',
  'pause',
  'resume',
  'end',
])
export type ReclaimAction = z.infer<typeof reclaimAction>

export const touchesOnlyViewer = (action: ReclaimAction): action is 'detach' | 'release' =>
  action === 'detach' || action === 'release'

export const ledgerEntry = z.object({
  at: z.number(),
  session: z.string(),
  name: z.string(),
  action: reclaimAction,
  reason: z.string(),
  /** Measured before and after; `null` where that failed. */
  freedBytes: z.number().nullable(),
  /** Why the action did not happen. */
  failure: z.string().nullable(),
})
export type LedgerEntry = z.infer<typeof ledgerEntry>

export type Decision =
  | { kind: 'keep'; reason: string }
  | { kind: 'later'; action: ReclaimAction; at: number }
  | { kind: 'act'; action: ReclaimAction; reason: string }

/** Why a session is awake, and what happens to it next. */
export interface Outlook {
  id: SessionId
  decision: Decision
  /** Set while its memory grows fast. */
  growthBytesPerMinute: number | null
}

export interface PlannedStep {
  id: SessionId
  name: string
  action: ReclaimAction
  gainBytes: number
}
