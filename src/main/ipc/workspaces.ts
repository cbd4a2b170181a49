import type { Handlers } from '../../shared/bridge'
import type { AppState } from '../layout/app-state'
import type { WorkspaceStore } from '../layout/workspace-store'

export function workspaceHandlers(workspaces: WorkspaceStore, state: AppState): Handlers['workspaces'] {
  return {
    load() {
      const all = workspaces.all()
      const { isFirstRun } = workspaces
      workspaces.isFirstRun = false
      const active = all.find(({ id }) => id === state.value.activeWorkspace) ?? all[0]!
      return { workspaces: all, activeId: active.id, isFirstRun, revision: workspaces.revision }
    },
    patch(patch) {
      workspaces.patch(patch)
      return workspaces.revision
    },
    save: (workspace) => workspaces.save(workspace),
    activate: (id) => state.update({ activeWorkspace: id }),
    remove(id) {
      workspaces.patch({ workspaces: { [id]: null } })
      return workspaces.saved
    },
  }
}
