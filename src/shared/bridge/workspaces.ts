import { type Workspace, workspaceId, workspaceSchema } from '../workspace'
import { call, message } from './declare'

export const workspaces = {
  /** Oldest first. There is always at least one. */
  load: call().returns<{ workspaces: Workspace[]; activeId: string; isFirstRun: boolean }>(),
  save: message(workspaceSchema),
  activate: message(workspaceId),
  remove: call(workspaceId).returns(),
}
