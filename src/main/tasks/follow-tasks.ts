import type { TaskRecord } from '../../core/git/task-records'
import { coalesce } from '../../core/scheduling/queues'
import type { Timers } from '../../core/scheduling/timers'
import type { SessionMonitor } from '../../core/sessions/monitor'
import { hasUnfinishedStep, outlineOf, type Tasks } from '../../core/tasks/tasks'
import { removalOf } from '../../shared/layout'
import { sessionsAmong, worktreeOf } from '../../shared/node-formats'
import { isRecent } from '../../shared/recency'
import { type HostId, LOCAL_HOST } from '../../shared/session'
import { type TaskId, taskId, type TaskOutline } from '../../shared/tasks'
import type { Clients } from '../clients/clients'
import type { WorkspaceStore } from '../layout/workspace-store'

/** A step that cannot be mended, as on a full disk, is tried again this often. */
const TIDY_EVERY_MS = 10_000

interface Parts {
  tasks: Tasks
  monitor: SessionMonitor
  workspaces: WorkspaceStore
  clients: Clients
  timers: Timers
  connectedHosts: () => HostId[]
}

export const outlinesOf = (records: TaskRecord[], monitor: SessionMonitor): TaskOutline[] =>
  records.flatMap((task) => (task.state === 'making' ? [] : outlineOf(task, monitor.records())))

/** Announces the tasks, whichever process changed them, and takes those that have gone off the canvas. */
export function followTasks(parts: Parts): void {
  const { tasks, monitor, workspaces, clients, timers } = parts
  let announced = '[]'
  let tidiedAt = 0
  /** The tasks that have had a place on the canvas, as far as this service knows. */
  let shown = new Set<TaskId>()

  function clearAway(records: TaskRecord[]): void {
    const nodes = Object.values(workspaces.layout.nodes)
    const living = records.filter(({ state }) => state !== 'removed')
    const gone = new Set([...shown, ...nodes.flatMap(({ id }) => taskId.safeParse(id).data ?? [])])
    shown = new Set(living.map(({ id }) => id))
    for (const id of shown) gone.delete(id)
    if (gone.size === 0) return
    const leaving = nodes.filter((node) => {
      const [session] = monitor.some(sessionsAmong([node]))
      const place = worktreeOf(node)
      return (
        gone.has(node.id) ||
        gone.has(session?.record.task ?? '') ||
        records.some(
          ({ id, host, worktree }) => gone.has(id) && host === place?.host && worktree === place.folder,
        )
      )
    })
    workspaces.change({ nodes: removalOf(leaving.map(({ id }) => id)) })
  }

  const tidy = coalesce(async () => {
    for (const host of parts.connectedHosts()) await tasks.tidy(host)
  })

  function look(): void {
    const records = tasks.records()
    if (!isRecent(tidiedAt, TIDY_EVERY_MS) && records.some(hasUnfinishedStep)) {
      tidiedAt = Date.now()
      timers.run(tidy)
    }
    const outlines = outlinesOf(records, monitor)
    const text = JSON.stringify(outlines)
    if (text !== announced) clients.broadcast.tasks.onChanged(outlines)
    announced = text
    clearAway(records)
  }

  tasks.on('changed', look)
  monitor.on('refreshed', (host) => host === LOCAL_HOST && look())
}
