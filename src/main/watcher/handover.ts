// What one service leaves for the next: whatever the user has not seen yet.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { z } from 'zod'
import type { Installation } from '../../core/installation'
import { decodeStored, encodeStored, type Format } from '../../core/storage/stored-file'
import type { AttentionItem } from '../../shared/bridge/agents'
import { formatBytes } from '../../shared/memory'
import type { Notice } from '../../shared/notice'
import type { LedgerEntry } from '../../shared/reclamation'
import type { KeptAttention } from '../attention/attention-list'
import type { Carried } from '../duties/duties'

export interface Handover {
  /** Since when no window has been open. */
  closedAt: number
  notices: Notice[]
  attention: KeptAttention
  carried: Carried
}

const notice = z.looseObject({ tone: z.enum(['info', 'warning', 'error']), title: z.string() })
const item = z.looseObject({ id: z.string(), kind: z.string(), text: z.string(), at: z.number() })
const format: Format<Handover> = {
  version: 1,
  schema: z.object({
    closedAt: z.number(),
    notices: z.array(z.custom<Notice>((value) => notice.safeParse(value).success)),
    attention: z.object({
      news: z.array(z.custom<AttentionItem>((value) => item.safeParse(value).success)),
      seen: z.record(
        z.string(),
        z.object({ state: z.string(), agentStatus: z.string().nullable(), lastBellAt: z.number() }),
      ),
    }),
    carried: z.record(z.string(), z.unknown()),
  }),
}

const pathOf = ({ dataDir }: Installation): string => join(dataDir, 'handover.json')

export function loadHandover(installation: Installation): Handover | null {
  try {
    return decodeStored(readFileSync(pathOf(installation), 'utf8'), format)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') installation.log.warn(pathOf(installation), error)
    return null
  }
}

export const saveHandover = (installation: Installation, handover: Handover): Promise<void> =>
  installation.local.writeFile(pathOf(installation), encodeStored(handover, format))

export const removeHandover = (installation: Installation): Promise<void> =>
  installation.local.remove([pathOf(installation)])

const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? '' : 's'}`

/** What slept or hibernated since the app closed, and what that freed. `null` if nothing did. */
export function noticeOfMeanwhile(ledger: LedgerEntry[], closedAt: number): Notice | null {
  const done = ledger.filter(({ at, failure }) => at > closedAt && failure === null)
  const [slept = [], hibernated = []] = ['sleep', 'hibernate'].map((kind) =>
    done.filter(({ action }) => action === kind),
  )
  const sessionsIn = (entries: LedgerEntry[]): number => new Set(entries.map(({ session }) => session)).size
  const parts = [
    ...(slept.length > 0 ? [`${count(sessionsIn(slept), 'terminal')} went to sleep`] : []),
    ...(hibernated.length > 0 ? [`${count(sessionsIn(hibernated), 'agent')} hibernated`] : []),
  ]
  if (parts.length === 0) return null
  const freed = [...slept, ...hibernated].reduce((sum, { freedBytes }) => sum + (freedBytes ?? 0), 0)
  return {
    key: 'meanwhile',
    tone: 'info',
    title: 'While Tundra was closed',
    detail: `${parts.join(' and ')}${freed > 0 ? `, which freed ${formatBytes(freed)}` : ''}.`,
    offer: { kind: 'show-ledger' },
  }
}
