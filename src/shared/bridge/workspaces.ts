import { z } from 'zod'
import { type LayoutChange, patchSchema } from '../layout'
import { type Workspace, workspaceId, workspaceSchema } from '../workspace'
import { call, event, message } from './declare'

/** The size of one character in a terminal. */
export const cellSchema = z.object({ width: z.number().min(1).max(200), height: z.number().min(1).max(200) })

const canvasView = z.object({
  workspace: workspaceId,
  /** The part of the world that is in view. */
  view: z.object({ x: z.number(), y: z.number(), width: z.number().min(0), height: z.number().min(0) }),
  zoom: z.number().positive().optional(),
  selected: z.array(z.string()),
  cell: cellSchema,
})
export type CanvasView = z.infer<typeof canvasView>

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
  /** What this client is looking at. Terminals that scripts start are placed there. */
  reportView: message(canvasView),
  activate: message(workspaceId),
  remove: call(workspaceId).returns(),
}
