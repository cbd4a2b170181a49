import type { Handlers } from '../../shared/bridge'
import type { Client } from '../clients/client'
import type { AppState } from '../layout/app-state'
import type { Placement } from '../layout/placement'
import type { WorkspaceStore } from '../layout/workspace-store'

interface Parts {
  workspaces: WorkspaceStore
  placement: Placement
  state: AppState
}

export function workspaceHandlers(
  { workspaces, placement, state }: Parts,
  client: Client,
): Handlers['workspaces'] {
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
    reportView: (view) => placement.noteView(client, view),
    activate: (id) => state.update({ activeWorkspace: id }),
    remove(id) {
      workspaces.patch({ workspaces: { [id]: null } })
      return workspaces.saved
    },
  }
}
