// Starting, adopting, restoring and finding tasks, and opening the terminals that a repository offers.
import { grow, overlaps } from '../../../shared/geometry'
import { GROUP_LABEL_PX } from '../../../shared/placing'
import { LOCAL_HOST } from '../../../shared/session'
import { commandsOf, type Folder, type Project, type TaskId, type TaskOutline } from '../../../shared/tasks'
import { reveal, switchWorkspace, zoomToFit } from '../../canvas/navigate'
import { chooseNode, takesKeyboard } from '../../canvas/node-kind'
import { newTerminal } from '../../nodes/terminal/lifecycle'
import { tundra } from '../../state/bridge'
import { worldInView } from '../../state/camera'
import { activeWorkspace, nodeOf, shownNodes, useLayout } from '../../state/layout'
import { currentTerminal, membersOf, select } from '../../state/selection'
import { sessionOf, shortPath } from '../../state/sessions'
import {
  currentTask,
  forgetReadings,
  openTasks,
  placeOfTask,
  readTaskIfDue,
  useTasks,
} from '../../state/tasks'
import { useDetail } from '../../canvas/detail'
import { showNotice } from '../../ui/notices'
import { askOverlay } from '../../ui/overlays'
import { type Choice, pick } from '../../ui/pick'
import { confirm } from '../../ui/questions'
import { count } from '../../ui/words'
import { NewTaskDialog } from './NewTaskDialog'

const PLACING_MS = 3000
const LOOK_MS = 1000

export function currentFolder(): Folder | undefined {
  const [session, task] = [sessionOf(currentTerminal() ?? ''), currentTask()]
  return session ? { host: session.host, folder: session.cwd } : task && placeOfTask(task)
}

/** From inside a task, the next one starts where that did, and not on top of its work. */
function likelyRepository(): Folder {
  const task = currentTask() ?? (currentFolder() ? undefined : useTasks.getState().all.at(-1))
  if (task) return { host: task.host, folder: task.repo }
  return currentFolder() ?? { host: activeWorkspace().defaultHost ?? LOCAL_HOST, folder: '' }
}

/** The service gives a task its group a moment after it has made the task. */
function untilPlaced(ids: string[]): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => (stop(), resolve())
    const stop = useLayout.subscribe(() => ids.every(nodeOf) && queueMicrotask(finish))
    if (ids.every(nodeOf)) finish()
    else setTimeout(finish, PLACING_MS)
  })
}

async function show(ids: string[]): Promise<void> {
  await untilPlaced(ids)
  const nodes = ids.flatMap((id) => nodeOf(id) ?? [])
  if (!nodes[0]) return
  switchWorkspace(nodes[0].workspace)
  // A group's label stands above it.
  const areas = nodes.map((node) => grow(node, GROUP_LABEL_PX.height))
  if (nodes.length > 1) return (select([]), zoomToFit(areas))
  chooseNode(membersOf(nodes[0]).find(takesKeyboard) ?? nodes[0])
  reveal(areas[0]!)
}

/** Gives the tasks that were started, which is none if the user cancels. */
export async function askForTask(): Promise<TaskId[]> {
  const start = likelyRepository()
  if (start.host !== LOCAL_HOST) await tundra.remote.connect(start.host)
  const installed = await tundra.agents.installed(start.host)
  return askOverlay(
    (answer) => <NewTaskDialog start={start} installed={installed} answer={answer} />,
    'new task',
  )
}

export const newTask = async (): Promise<void> => show(await askForTask())

export async function adoptWorktree(): Promise<void> {
  const place = likelyRepository()
  const { adoptable = [] } = place.folder
    ? await tundra.tasks.repository(place).catch(() => ({ adoptable: [] }))
    : {}
  const folder = await pick({
    title: 'Adopt a worktree',
    placeholder: 'A worktree of this repository, or the path of any…',
    whenNone: 'This terminal’s repository has no other worktree. Type the path of one.',
    choices: adoptable.map(({ worktree, branch }) => ({
      value: worktree,
      title: branch,
      detail: shortPath(worktree),
    })),
    fromText: (value) => ({ value, title: `Adopt ${value}` }),
  })
  if (folder) await show([await tundra.tasks.adopt({ host: place.host, folder })])
}

const choiceOf = (task: TaskOutline): Choice<TaskOutline> => ({
  value: task,
  title: task.name,
  detail: [
    shortPath(task.repo),
    task.host !== LOCAL_HOST && task.host,
    task.removedAt && new Date(task.removedAt).toLocaleString(),
  ]
    .filter(Boolean)
    .join(' · '),
})

export const removedTasks = (): TaskOutline[] =>
  useTasks
    .getState()
    .all.filter(({ removedAt }) => removedAt)
    .sort((a, b) => b.removedAt!.localeCompare(a.removedAt!))

export async function restoreTask(id: TaskId): Promise<void> {
  await tundra.tasks.restore(id)
  await show([id])
}

export async function chooseTaskToRestore(): Promise<void> {
  const task = await pick({
    title: 'Restore a task',
    placeholder: 'Restore a removed task…',
    choices: removedTasks().map(choiceOf),
  })
  if (task) await restoreTask(task.id)
}

/** A task whose terminals have been closed gets a new one, and its group too if that has gone. */
export async function goToTask(): Promise<void> {
  const task = await pick({
    title: 'Go to a task',
    placeholder: 'Go to a task…',
    choices: openTasks().map(choiceOf),
  })
  if (!task) return
  const terminal = task.sessions.find(nodeOf)
  if (!terminal) await tundra.sessions.create({ host: task.host, cwd: task.worktree, placed: false })
  await show([nodeOf(task.id) || !terminal ? task.id : terminal])
}

export async function openProjectTerminals(place: Folder, known?: Project): Promise<void> {
  const project = known ?? (await tundra.tasks.project(place))
  if (project.terminals.length === 0)
    throw new Error(`There is no tundra.json with terminals for ${shortPath(place.folder)}`)
  if (!project.isApproved) {
    const items = commandsOf(project).map((line) => (
      <code key={line} className="command-text">
        {line}
      </code>
    ))
    const detail = 'They come from its tundra.json. You are asked again whenever they change.'
    if (
      !(await confirm({
        title: 'Allow this folder’s commands?',
        detail,
        items,
        action: 'Allow and open',
        isSafe: true,
      }))
    )
      return
    await tundra.tasks.approve(project.fingerprint)
  }
  const opened = await tundra.tasks.openTerminals(place)
  if (opened.length === 0)
    showNotice({ key: 'project', tone: 'info', title: 'Its terminals are open already' })
  await show(opened)
}

/** Opens a terminal in a folder of this machine, and offers those that its tundra.json lists. */
export async function openFolder(folder: string): Promise<void> {
  const place = { host: LOCAL_HOST, folder }
  await newTerminal({ cwd: folder, host: LOCAL_HOST })
  const project = await tundra.tasks.project(place)
  if (project.terminals.length === 0) return
  showNotice({
    key: 'project',
    tone: 'info',
    staysLonger: true,
    title: `${shortPath(folder)} offers ${count(project.terminals.length, 'terminal')}`,
    detail: project.terminals.map(({ name }) => name).join(', '),
    action: { label: 'Open', run: () => openProjectTerminals(place, project) },
  })
}

/** Keeps the figures of the tasks that are in view up to date. */
export function followTasksInView(): void {
  const look = (): void => {
    const tasks = openTasks()
    if (tasks.length === 0 || !useDetail.getState().isWindowVisible) return
    const view = worldInView()
    const inView = new Set(shownNodes().flatMap((node) => (overlaps(node, view) ? node.id : [])))
    for (const task of tasks) if (inView.has(task.id)) readTaskIfDue(task)
  }
  setInterval(look, LOOK_MS)
  useTasks.subscribe((now, before) => now.all !== before.all && look())
  addEventListener('focus', forgetReadings)
  look()
}
