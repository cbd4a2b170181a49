import { randomUUID } from 'node:crypto'
import { statSync } from 'node:fs'
import { z } from 'zod'
import type { DescribedSession } from '../../core/sessions/describe'
import type { Sessions } from '../../core/sessions/sessions'
import { parseJson, readText } from '../../core/storage/files'
import { decodeStored, encodeStored, type Format } from '../../core/storage/stored-file'
import { messageOf } from '../../shared/errors'
import { requireFileFits } from '../../shared/limits'
import {
  exportedNodeSchema,
  exportedSession,
  isExported,
  LAYOUT_VERSION,
  migrateLayout,
  nodeSchema,
  requireNodesFit,
  showsSession,
} from '../../shared/node-formats'
import { type Workspace, workspaceSchema } from '../../shared/workspace'
import type { Placement } from './placement'
import type { WorkspaceStore } from './workspace-store'

/** Stands in for the ids that an import gives out, so that its nodes can be checked before any session is made. */
const SOME_ID = 't0000000'

/** Settings and hosts stay behind: a file from someone else must not choose a program to run or a place to connect to. */
const layoutSchema = workspaceSchema
  .pick({ name: true, camera: true })
  .extend({ nodes: z.array(exportedNodeSchema) })
type ExportedLayout = z.infer<typeof layoutSchema>
const format: Format<ExportedLayout> = {
  version: LAYOUT_VERSION,
  schema: layoutSchema,
  parse: (text) => migrateLayout(parseJson(text)),
}

/** The text of the file. A review is left out, and so is a node whose session has gone. */
export function exportLayout(
  workspace: Workspace,
  sessionOf: (id: string) => DescribedSession | undefined,
): string {
  const kept = workspace.nodes.filter(
    (node) => isExported(node) && (!showsSession(node) || sessionOf(node.id)),
  )
  const nodes = kept.map((node) => {
    if (!showsSession(node)) return node
    const { record, summary } = sessionOf(node.id)!
    const { name, command, runsShell, size } = record
    return { ...node, name, size, cwd: summary.cwd, command: runsShell ? null : command }
  })
  const text = encodeStored(layoutSchema.parse({ ...workspace, nodes }), format)
  // A layout that passes a limit could not be imported again.
  requireNodesFit(kept)
  requireFileFits(Buffer.byteLength(text))
  return text
}

function readLayout(path: string): ExportedLayout {
  try {
    requireFileFits(statSync(path).size)
    return decodeStored(readText(path) ?? '', format)
  } catch (error) {
    throw new Error(`${path} is not a Tundra layout: ${messageOf(error)}`, { cause: error })
  }
}

/** Adds the file as a new workspace. Each terminal gets a new session, asleep, whose command is only offered. */
export async function importLayout(
  {
    sessions,
    workspaces,
    placement,
  }: { sessions: Sessions; workspaces: WorkspaceStore; placement: Placement },
  path: string,
): Promise<Workspace> {
  const layout = readLayout(path)
  const checked = layout.nodes.map((node) => nodeSchema.parse({ ...node, id: SOME_ID }))
  requireNodesFit(checked)
  const requests = layout.nodes.filter(showsSession).map((node) => exportedSession.parse(node))
  return placement.leaveAlone(null, async () => {
    const ids = await sessions.createSleeping(requests)
    const nodes = checked.map((node) => ({ ...node, id: showsSession(node) ? ids.shift() : randomUUID() }))
    const workspace = workspaceSchema.parse({ ...layout, id: randomUUID(), createdAt: Date.now(), nodes })
    workspaces.save(workspace)
    return workspace
  })
}
