import { randomUUID } from 'node:crypto'
import { statSync } from 'node:fs'
import { z } from 'zod'
import type { DescribedSession } from '../../core/sessions/describe'
import { Sessions } from '../../core/sessions/sessions'
import { parseJson, readText } from '../../core/storage/files'
import { decodeStored, encodeStored, type Format } from '../../core/storage/stored-file'
import { messageOf } from '../../shared/errors'
import { requireFileFits, requireNodesFit } from '../../shared/limits'
import {
  groupNode,
  LAYOUT_VERSION,
  type LayoutNode,
  migrateLayout,
  noteNode,
  terminalNode,
} from '../../shared/node-formats'
import { sessionName, terminalSize } from '../../shared/session'
import { type Workspace, workspaceSchema } from '../../shared/workspace'

const exportedTerminal = terminalNode.omit({ id: true, transient: true }).extend({
  name: sessionName.nullable(),
  cwd: z.string(),
  command: z.array(z.string()).min(1).nullable(),
  size: terminalSize,
})

/** Settings and hosts stay behind: a file from someone else must not choose a program to run or a place to connect to. */
const layoutSchema = workspaceSchema.pick({ name: true, camera: true }).extend({
  nodes: z.array(
    z.discriminatedUnion('kind', [
      exportedTerminal,
      noteNode.omit({ id: true }),
      groupNode.omit({ id: true }),
    ]),
  ),
})
type Layout = z.infer<typeof layoutSchema>
const format: Format<Layout> = {
  version: LAYOUT_VERSION,
  schema: layoutSchema,
  parse: (text) => migrateLayout(parseJson(text)),
}

export function exportLayout(
  workspace: Workspace,
  sessionOf: (id: string) => DescribedSession | undefined,
): string {
  const nodes = workspace.nodes.flatMap((node): unknown[] => {
    if (node.kind !== 'terminal') return [node]
    const session = sessionOf(node.id)
    if (!session) return []
    const { name, command, runsShell, size } = session.record
    return [{ ...node, name, size, cwd: session.summary.cwd, command: runsShell ? null : command }]
  })
  const layout = layoutSchema.parse({ ...workspace, nodes })
  const text = encodeStored(layout, format)
  // It could not be imported again.
  requireNodesFit(layout.nodes)
  requireFileFits(Buffer.byteLength(text))
  return text
}

function readLayout(path: string): Layout {
  try {
    requireFileFits(statSync(path).size)
    return decodeStored(readText(path) ?? '', format)
  } catch (error) {
    throw new Error(`${path} is not a Tundra layout: ${messageOf(error)}`, { cause: error })
  }
}

/** Each terminal gets a new session, asleep. Its command is only recorded, to be offered. */
export async function importLayout(sessions: Sessions, path: string): Promise<Workspace> {
  const layout = readLayout(path)
  requireNodesFit(layout.nodes)
  const ids = await sessions.createSleeping(layout.nodes.filter((node) => node.kind === 'terminal'))
  const nodes = layout.nodes.map((node): LayoutNode => {
    if (node.kind !== 'terminal') return { ...node, id: randomUUID() }
    const { name: _name, cwd: _cwd, command: _command, size: _size, ...box } = node
    return { ...box, id: ids.shift()!, transient: false }
  })
  return workspaceSchema.parse({ ...layout, id: randomUUID(), createdAt: Date.now(), nodes })
}
