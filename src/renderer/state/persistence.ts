import type { Workspace } from '../../shared/workspace'
import { tundra } from './bridge'
import { useCamera } from './camera'
import { activeWorkspace, addWorkspace, nodesIn, updateWorkspace, useLayout } from './layout'

// The only module that loads and saves the layout. The rest of the renderer works on the store in layout.ts.

/** A drag changes the layout in every frame, so it is saved only this often. Any other change is saved at once. */
const GESTURE_SAVE_MS = 500

export function storedWorkspace(id: string): Workspace {
  const { workspaces, nodes } = useLayout.getState()
  return { ...workspaces[id]!, nodes: nodesIn(nodes, id) }
}

export function rememberCamera(): void {
  const { camera } = useCamera.getState()
  const workspace = activeWorkspace()
  if (workspace.camera !== camera) updateWorkspace(workspace.id, { camera })
}

function saveChanges(): void {
  let saved = useLayout.getState()
  let timer: number | undefined
  const save = (): void => {
    clearTimeout(timer)
    timer = undefined
    const state = useLayout.getState()
    const ids = [...Object.keys(state.nodes), ...Object.keys(saved.nodes)].filter(
      (id) => state.nodes[id] !== saved.nodes[id],
    )
    const touched = new Set(ids.flatMap((id) => [state.nodes[id]?.workspace, saved.nodes[id]?.workspace]))
    for (const [id, info] of Object.entries(state.workspaces)) {
      if (touched.has(id) || info !== saved.workspaces[id]) tundra.workspaces.save(storedWorkspace(id))
    }
    if (state.activeId !== saved.activeId) tundra.workspaces.activate(state.activeId)
    saved = state
  }
  useLayout.subscribe(({ gesture }) => {
    if (gesture) timer ??= window.setTimeout(save, GESTURE_SAVE_MS)
    else queueMicrotask(save)
  })
  useCamera.subscribe(({ isMoving }) => isMoving || rememberCamera())
  addEventListener('beforeunload', () => {
    rememberCamera()
    save()
  })
}

/** Loads every workspace, and saves each change from then on. */
export async function openWorkspaces(): Promise<{ isFirstRun: boolean }> {
  const { workspaces, activeId, isFirstRun } = await tundra.workspaces.load()
  for (const workspace of workspaces) addWorkspace(workspace)
  useLayout.setState({ activeId })
  useCamera.setState({ camera: activeWorkspace().camera })
  saveChanges()
  return { isFirstRun }
}

export const removeStoredWorkspace = (id: string): Promise<void> => tundra.workspaces.remove(id)
