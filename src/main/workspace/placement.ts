import { updateRecord } from '../../core/sessions/record'
import { isTransient, sessionsAmong } from '../../shared/node-formats'
import { logProblem } from '../app/log'
import type { Services } from '../services'
import { coalesce } from '../sessions/coalesce'

/** A terminal gets its node a moment after its session is created. */
const SETTLE_MS = 10_000

/** Keeps each record's `placed` in step with the canvases, so that retention holds with the app closed. */
export function trackPlacement({ installation, workspaces, monitor }: Services): void {
  const sync = coalesce(async () => {
    const nodes = workspaces.all().flatMap((workspace) => workspace.nodes)
    const kept = new Set(sessionsAmong(nodes.filter((node) => !isTransient(node))))
    for (const { id, record, ended } of monitor.all()) {
      const placed = kept.has(id)
      const mayChange = placed || (ended && Date.now() - record.startedAt > SETTLE_MS)
      if (placed !== record.placed && mayChange) await updateRecord(installation, id, { placed })
    }
  })
  workspaces.on('changed', () => void sync().catch(logProblem))
}
