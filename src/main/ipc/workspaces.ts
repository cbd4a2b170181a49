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
      return { workspaces: all, activeId: active.id, isFirstRun }
    },
    save: (workspace) => workspaces.save(workspace),
    activate: (id) => state.update({ activeWorkspace: id }),
    remove(id) {
      if (workspaces.all().every((workspace) => workspace.id === id))
        throw new Error('The last workspace cannot be deleted')
      return workspaces.remove(id)
    },
  }
}
