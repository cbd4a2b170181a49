import { dialog } from 'electron'
import { writeAtomically } from '../../core/storage/atomic-write'
import type { Handlers } from '../../shared/bridge'
import { LOCAL_HOST } from '../../shared/session'
import type { Services } from '../services'
import { exportLayout, importLayout } from '../workspace/transfer'

const filters = [{ name: 'Tundra layout', extensions: ['json'] }]

export function workspaceHandlers({
  workspaces,
  state,
  window,
  monitor,
  installation,
}: Services): Handlers['workspaces'] {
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
    async exportToFile(workspace) {
      const defaultPath = `${workspace.name.replaceAll('/', '-')}.tundra.json`
      const { filePath } = await dialog.showSaveDialog(window, { defaultPath, filters })
      if (filePath)
        await writeAtomically(
          filePath,
          exportLayout(workspace, (id) => monitor.get(id)),
        )
      return Boolean(filePath)
    },
    async importFromFile() {
      const [path] = (await dialog.showOpenDialog(window, { filters, properties: ['openFile'] })).filePaths
      if (!path) return null
      const workspace = await importLayout(installation, path)
      workspaces.save(workspace)
      await monitor.refresh(LOCAL_HOST)
      return workspace
    },
  }
}
