import { create } from 'zustand'
import { clamp } from '../../shared/geometry'
import type { CanvasNode } from '../../shared/layout'
import { worktreeOf } from '../../shared/node-formats'
import type { SessionView } from '../../shared/session-view'
import { type Folder, isInside, type Task, type TaskId, type TaskOutline } from '../../shared/tasks'
import { tundra } from './bridge'
import { selectedNodes } from './selection'
import { sessionOf, sessionsOf, useSessions } from './sessions'

/** git is asked this often while a task's terminals print, and ever less often once they are quiet. */
const READ_EVERY_MS = { busy: 2000, quiet: 600_000 }
/** The pause is this many times as long as they have been quiet, or as git took. */
const PAUSE_FACTOR = 10

interface TasksState {
  /** Removed ones too, oldest first. */
  all: TaskOutline[]
  /** What git last said of each. */
  read: Record<TaskId, Task>
}

export const useTasks = create<TasksState>(() => ({ all: [], read: {} }))

export const openTasks = (): TaskOutline[] => useTasks.getState().all.filter(({ removedAt }) => !removedAt)

const withId = (all: TaskOutline[], id: string | null | undefined): TaskOutline | undefined =>
  all.find((task) => task.id === id && !task.removedAt)
export const useTask = (id: string | null | undefined): TaskOutline | undefined =>
  useTasks(({ all }) => withId(all, id))

export const taskIn = ({ host, folder }: Folder, all = useTasks.getState().all): TaskOutline | undefined =>
  all.find((task) => task.host === host && task.worktree === folder && !task.removedAt)

function taskOfNode(node: CanvasNode): TaskOutline | undefined {
  const place = worktreeOf(node)
  return place ? taskIn(place) : withId(useTasks.getState().all, sessionOf(node.id)?.task ?? node.id)
}

/** The task of the one selected group, terminal or review. */
export function currentTask(): TaskOutline | undefined {
  const [node, other] = selectedNodes()
  return node && !other ? taskOfNode(node) : undefined
}

export const placeOfTask = ({ host, worktree }: TaskOutline): Folder => ({ host, folder: worktree })

/** The agents that work in a worktree, and that can be sent a message. */
export const agentsIn = ({ host, folder }: Folder): SessionView[] =>
  Object.values(useSessions.getState().byId).filter(
    (session) => session.agent && session.runsShell && session.host === host && isInside(session.cwd, folder),
  )

interface Reading {
  /** What its terminals were like when it was read, and since when they have been so. */
  stamp: string
  changedAt: number
  /** `Infinity` while the answer is awaited. */
  readAt: number
  tookMs: number
}

const readings = new Map<TaskId, Reading>()
const stampOf = ({ sessions }: TaskOutline): string =>
  sessionsOf(sessions)
    .map(({ state, lastOutputAt }) => `${state} ${lastOutputAt}`)
    .join()

export async function readTask(task: TaskOutline): Promise<void> {
  const [last, stamp, start] = [readings.get(task.id), stampOf(task), performance.now()]
  const reading = {
    stamp,
    changedAt: last?.stamp === stamp ? last.changedAt : start,
    readAt: Infinity,
    tookMs: 0,
  }
  readings.set(task.id, reading)
  // The service logs a failure, and the figures stay as they were until the next reading.
  const found = await tundra.tasks.describe(task.id).catch(() => null)
  Object.assign(reading, { readAt: performance.now(), tookMs: performance.now() - start })
  if (found && JSON.stringify(found) !== JSON.stringify(useTasks.getState().read[task.id]))
    useTasks.setState(({ read }) => ({ read: { ...read, [task.id]: found } }))
}

export function readTaskIfDue(task: TaskOutline): void {
  const last = readings.get(task.id)
  if (last) {
    const quietMs = last.stamp === stampOf(task) ? last.readAt - last.changedAt : 0
    const pauseMs = clamp(
      Math.max(quietMs, last.tookMs) * PAUSE_FACTOR,
      READ_EVERY_MS.busy,
      READ_EVERY_MS.quiet,
    )
    if (performance.now() - last.readAt < pauseMs) return
  }
  void readTask(task)
}

/** For when files may have changed with no terminal printing, as in an editor. */
export function forgetReadings(): void {
  for (const [id, { readAt }] of readings)
    if (performance.now() - readAt > READ_EVERY_MS.busy) readings.delete(id)
}

export async function followTaskList(): Promise<void> {
  tundra.tasks.onChanged((all) => useTasks.setState({ all }))
  useTasks.setState({ all: await tundra.tasks.list() })
}
