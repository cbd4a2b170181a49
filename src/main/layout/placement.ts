import { coalesce } from '../../core/scheduling/queues'
import type { Timers } from '../../core/scheduling/timers'
import type { Sessions } from '../../core/sessions/sessions'
import { isTransient, sessionsAmong } from '../../shared/node-formats'
import type { WorkspaceStore } from './workspace-store'

/** A terminal gets its node a moment after its session is created. */
const SETTLE_MS = 10_000

/** Keeps each record's `placed` in step with the canvases, so that retention holds with the app closed. */
export function trackPlacement({
  sessions,
  workspaces,
  timers,
}: {
  sessions: Sessions
  workspaces: WorkspaceStore
  timers: Timers
}): void {
  const sync = coalesce(async () => {
    const nodes = workspaces.all().flatMap((workspace) => workspace.nodes)
    const kept = new Set(sessionsAmong(nodes.filter((node) => !isTransient(node))))
    for (const { id, record, ended } of sessions.monitor.all()) {
      const placed = kept.has(id)
      const mayChange = placed || (ended && Date.now() - record.startedAt > SETTLE_MS)
      if (placed !== record.placed && mayChange) await sessions.update(id, { placed })
    }
  })
  workspaces.on('changed', () => timers.run(sync))
}
