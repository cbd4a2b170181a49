import { entryOf } from '../../shared/layout'
import { tundra } from './bridge'
import { placeCamera, useCamera } from './camera'
import { activeWorkspace, updateWorkspace, useLayout } from './layout'
import { LayoutSync } from './layout-sync'
import { isReadOnly, onComeback } from './link'

/** A drag changes the layout in every frame, so it is sent only this often. Any other change is sent at once. */
const GESTURE_SEND_MS = 500

/** Notes where the camera is in the open workspace, for coming back to it. */
export function rememberCamera(): void {
  const { camera } = useCamera.getState()
  const workspace = activeWorkspace()
  if (workspace.camera !== camera) updateWorkspace(workspace.id, { camera })
}

/** Sends each edit, each workspace's camera, and which workspace is open. */
function sendChanges(sync: LayoutSync): void {
  let stored = useLayout.getState()
  let timer: number | undefined
  const send = (): void => {
    clearTimeout(timer)
    timer = undefined
    sync.send()
    const state = useLayout.getState()
    for (const { id, camera } of Object.values(state.workspaces))
      if (camera !== entryOf(stored.workspaces, id)?.camera) tundra.workspaces.storeCamera(id, camera)
    if (state.activeId !== stored.activeId) tundra.workspaces.activate(state.activeId)
    stored = state
  }
  useLayout.subscribe(({ gesture }) => {
    if (gesture) timer ??= window.setTimeout(send, GESTURE_SEND_MS)
    else queueMicrotask(send)
  })
  useCamera.subscribe(({ isMoving }) => isMoving || rememberCamera())
  addEventListener('beforeunload', () => {
    rememberCamera()
    send()
  })
}

/** Loads every workspace, and keeps in step with the service from then on. */
export async function openWorkspaces(): Promise<{ isFirstRun: boolean }> {
  const sync = new LayoutSync(tundra.workspaces)
  const opened = await sync.open()
  useCamera.setState({ camera: activeWorkspace().camera })
  useLayout.subscribe(({ workspaces }, before) => {
    // The open workspace was deleted elsewhere, and another has taken its place.
    if (!entryOf(workspaces, before.activeId)) placeCamera(activeWorkspace().camera)
  })
  onComeback(() => void sync.catchUp())
  if (!isReadOnly()) sendChanges(sync)
  return opened
}
