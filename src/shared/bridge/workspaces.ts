import { type LayoutChange, patchSchema } from '../layout'
import { type Workspace, workspaceId, workspaceSchema } from '../workspace'
import { call, event, message } from './declare'

export const workspaces = {
  /** Oldest first. There is always at least one. */
  load: call().returns<{
    workspaces: Workspace[]
    activeId: string
    isFirstRun: boolean
    revision: number
  }>(),
  /** Applies all of it or, rejecting, none of it. Gives a revision that includes it. */
  patch: call(patchSchema).returns<number>(),
  /** Every change, whoever made it, in the order in which they were applied. */
  onChanged: event<LayoutChange>(),
  /** Adds or replaces a whole workspace. */
  save: message(workspaceSchema),
  activate: message(workspaceId),
  remove: call(workspaceId).returns(),
}
