// Committing, updating, merging, publishing and removing a task, with the questions that each asks first.
import { formatBytes } from '../../../shared/memory'
import { conflictMessage, KEPT_IGNORED, type MergeResult, type TaskOutline } from '../../../shared/tasks'
import { tundra } from '../../state/bridge'
import { describeLiveWork } from '../../state/session-actions'
import { agentsIn, placeOfTask, readTask } from '../../state/tasks'
import { type ShownNotice, showNotice } from '../../ui/notices'
import { askText, confirm } from '../../ui/questions'
import { count } from '../../ui/words'
import { restoreTask } from './starting'

const report = (title: string, more: Partial<ShownNotice> = {}): void =>
  showNotice({ key: 'task', tone: 'info', title, staysLonger: 'action' in more, ...more })

const askMessage = ({ name }: TaskOutline, title: string, action: string): Promise<string | null> =>
  askText({ title, label: 'Commit message', action, initial: name })

async function showConflicts(task: TaskOutline, { conflicts }: MergeResult): Promise<void> {
  const title = `${task.name} conflicts with ${task.base} in ${count(conflicts.length, 'file')}`
  const [agent] = agentsIn(placeOfTask(task))
  if (!agent)
    return report(title, { tone: 'warning', detail: `Nothing was merged.\n${conflicts.join('\n')}` })
  const detail = `Nothing was merged. Its agent can merge ${task.base} into the task and resolve them.`
  if (!(await confirm({ title, detail, items: conflicts, action: 'Hand to the agent', isSafe: true }))) return
  await tundra.agents.tell(agent.id, conflictMessage(task.base, conflicts))
  report('The agent has the conflicts')
}

export async function commitTask(task: TaskOutline): Promise<void> {
  const message = await askMessage(task, `Commit all changes in ${task.name}`, 'Commit')
  if (message !== null)
    report((await tundra.tasks.commit(task.id, message)) ? 'Committed' : 'There is nothing to commit')
}

export async function updateTask(task: TaskOutline): Promise<void> {
  const result = await tundra.tasks.update(task.id)
  if (result.outcome === 'conflicts') return showConflicts(task, result)
  report(
    result.outcome === 'merged'
      ? `Merged ${task.base} into ${task.name}`
      : `${task.name} has all of ${task.base} already`,
  )
  await readTask(task)
}

export async function mergeTask(task: TaskOutline, squash: boolean): Promise<void> {
  const { id, name } = task
  let result = await tundra.tasks.merge(id, { squash, isTrial: true })
  const { into } = result
  if (result.outcome === 'merged') {
    const verb = squash ? 'Squash' : 'Merge'
    const title = `${result.committed && !squash ? 'Commit and merge' : verb} ${name} into ${into}`
    const detail = `There are no conflicts, and no uncommitted work in ${into} is in the way.`
    const message =
      squash || result.committed
        ? await askMessage(task, title, verb)
        : (await confirm({ title: `${title}?`, detail, action: verb, isSafe: true }))
          ? ''
          : null
    if (message === null) return
    result = await tundra.tasks.merge(id, { squash, message })
  }
  if (result.outcome === 'conflicts') return showConflicts(task, result)
  const action = { label: 'Remove the task', run: () => removeTask(task) }
  report(result.outcome === 'merged' ? `Merged ${name} into ${into}` : `${into} has all of ${name} already`, {
    action,
  })
  await readTask(task)
}

export async function pushTask({ id, name }: TaskOutline): Promise<void> {
  report(`Pushing ${name}…`)
  report(`Pushed the commits of ${name} to ${await tundra.tasks.push(id)}`)
}

export async function openPullRequest({ id, name }: TaskOutline): Promise<void> {
  report(`Pushing ${name}…`)
  const url = await tundra.tasks.openPullRequest(id)
  report('The pull request is open', {
    detail: url,
    action: { label: 'Show it', run: () => tundra.app.openLink(url) },
  })
}

export async function removeTask({ id, name, base, sessions }: TaskOutline): Promise<void> {
  const [{ isMerged, tooLarge }, running] = await Promise.all([
    tundra.tasks.planRemoval(id),
    describeLiveWork(sessions, true),
  ])
  const items = [
    ...running.map((line) => `Ends ${line}`),
    ...tooLarge.map(({ path, bytes }) => `Too large to keep: ${path} (${formatBytes(bytes)})`),
  ]
  const detail = `${isMerged ? '' : `It has work that is not merged into ${base}. `}You can restore it with its commits and changes at any time, and with its ignored files for ${KEPT_IGNORED.days} days.`
  if (
    (!isMerged || items.length > 0) &&
    !(await confirm({ title: `Remove ${name}?`, detail, items, action: 'Remove task' }))
  )
    return
  await tundra.tasks.remove(id, { force: !isMerged })
  report(`Removed ${name}`, { action: { label: 'Undo', run: () => restoreTask(id) } })
}
