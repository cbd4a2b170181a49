import { z } from 'zod'
import { parseJson } from '../../core/storage/files'
import { encodeStored, type Format, type StoredFiles } from '../../core/storage/stored-file'
import { MAX_NODES, requireFileFits } from '../../shared/limits'
import { LAYOUT_VERSION, migrateLayout, nodeSchema } from '../../shared/node-formats'
import { type Workspace, workspaceSchema } from '../../shared/workspace'

const storedSchema = workspaceSchema.extend({ nodes: z.array(z.unknown()).max(MAX_NODES * 2) })
const format: Format<z.infer<typeof storedSchema>> = {
  version: LAYOUT_VERSION,
  schema: storedSchema,
  parse(text) {
    requireFileFits(Buffer.byteLength(text))
    return migrateLayout(parseJson(text))
  },
}

export interface WorkspaceFile {
  workspace: Workspace
  /** Nodes that could not be read. They are written back as they were. */
  unreadable: unknown[]
}

/** A node can be in one workspace only, so one whose id is `taken`, as in a copied file, is not read. */
export function loadWorkspaceFile(
  files: StoredFiles,
  path: string,
  taken = new Set<string>(),
): { file: WorkspaceFile | null; problem: string | null } {
  const { value, problem } = files.load(path, format)
  if (!value) return { file: null, problem }
  const parsed = value.nodes
    .map((node) => nodeSchema.safeParse(node).data)
    .map((node) => (node && taken.has(node.id) ? undefined : node))
  const workspace = { ...value, nodes: parsed.filter((node) => node !== undefined) }
  return { file: { workspace, unreadable: value.nodes.filter((_, at) => !parsed[at]) }, problem }
}

/** Rejects, and leaves the file as it is, rather than write one that could not be opened. */
export async function saveWorkspaceFile(
  files: StoredFiles,
  path: string,
  { workspace, unreadable }: WorkspaceFile,
): Promise<void> {
  const stored = { ...workspace, nodes: [...workspace.nodes, ...unreadable] }
  requireFileFits(Buffer.byteLength(encodeStored(stored, format)))
  await files.save(path, stored, format)
}
