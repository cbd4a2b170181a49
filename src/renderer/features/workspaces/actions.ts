import { nodesIn, oldestFirst, workspaceIn, type WorkspaceInfo } from '../../../shared/layout'
import { sessionsAmong } from '../../../shared/node-formats'
import { workspaceSchema } from '../../../shared/workspace'
import { moveSelectionTo, releaseNodes } from '../../canvas/edits'
import { goToNode, goToWorkspace, switchWorkspace } from '../../canvas/navigate'
import { tundra } from '../../state/bridge'
import {
  activeWorkspace,
  addWorkspace,
  removeWorkspace,
  shownNodes,
  updateWorkspace,
  useLayout,
} from '../../state/layout'
import { selectedNodes } from '../../state/selection'
import { describeLiveWork } from '../../state/session-actions'
import { showNotice } from '../../ui/notices'
import { pick } from '../../ui/pick'
import { askText, confirm } from '../../ui/questions'
import { count } from '../../ui/words'

export function otherWorkspaces(): WorkspaceInfo[] {
  const { workspaces, activeId } = useLayout.getState()
  return oldestFirst(workspaces).filter(({ id }) => id !== activeId)
}

export function switchWorkspaceBy(step: number): void {
  const all = oldestFirst(useLayout.getState().workspaces)
  goToWorkspace(all.at((all.indexOf(activeWorkspace()) + step) % all.length)!.id)
}

export async function newWorkspace(): Promise<void> {
  const name = await askText({ title: 'New workspace', label: 'Name', action: 'Create' })
  if (!name) return
  const id = crypto.randomUUID()
  addWorkspace(
    workspaceSchema.parse({ id, name, createdAt: Date.now(), camera: { x: 0, y: 0, zoom: 1 }, nodes: [] }),
  )
  switchWorkspace(id)
}

export async function renameWorkspace(): Promise<void> {
  const { id, name: initial } = activeWorkspace()
  const name = await askText({ title: 'Rename workspace', label: 'Name', action: 'Rename', initial })
  if (name) updateWorkspace(id, { name })
}

export async function deleteWorkspace(): Promise<void> {
  const { id, name } = activeWorkspace()
  const terminals = sessionsAmong(shownNodes())
  const items = await describeLiveWork(terminals, true)
  const running = items.length > 0 ? 'This ends what is still running:' : 'No program is running in it.'
  const detail = `Its ${count(terminals.length, 'terminal')} will be closed, and this cannot be undone. ${running}`
  if (!(await confirm({ title: `Delete “${name}”?`, detail, items, action: 'Delete workspace' }))) return

  const ending = releaseNodes(nodesIn(useLayout.getState().nodes, id))
  if (activeWorkspace().id === id) switchWorkspaceBy(-1)
  removeWorkspace(id)
  await ending
}

export async function moveToWorkspace(): Promise<void> {
  const choices = otherWorkspaces().map(({ id, name }) => ({ value: id, title: name }))
  const id = await pick({ title: 'Move to workspace', placeholder: 'Move to…', choices })
  if (!id) return
  const [first] = selectedNodes()
  moveSelectionTo(id)
  showNotice({
    key: 'moved',
    tone: 'info',
    title: `Moved to “${useLayout.getState().workspaces[id]!.name}”`,
    action: first && {
      label: 'Go there',
      run: () => goToNode(first.id),
    },
  })
}

export async function exportWorkspace(): Promise<void> {
  const isSaved = await tundra.workspaces.exportToFile(
    workspaceIn(useLayout.getState(), activeWorkspace().id),
  )
  if (isSaved) showNotice({ tone: 'info', title: 'The layout was exported' })
}

export async function importWorkspace(): Promise<void> {
  const workspace = await tundra.workspaces.importFromFile()
  if (!workspace) return
  // The service has added it, but the news of that may come after this answer.
  if (!useLayout.getState().workspaces[workspace.id]) addWorkspace(workspace)
  switchWorkspace(workspace.id)
}
