import { z } from 'zod'
import { MAX_NOTE_LENGTH, requireTextsFit } from './limits'
import { hostId, type SessionId, sessionId, sessionName, terminalSize } from './session'

import type { Folder } from './tasks'

/** The format version of workspace files and exported layouts. */
export const LAYOUT_VERSION = 1
export const MAX_COORDINATE = 1e8

export const COLORS = ['teal', 'violet', 'pink', 'sand', 'slate'] as const
export type Color = (typeof COLORS)[number]

const coordinate = z.number().min(-MAX_COORDINATE).max(MAX_COORDINATE)
const length = z.number().min(1).max(1e6)

/** What every kind of node has. */
const box = z.object({
  id: z.string().min(1).max(40),
  x: coordinate,
  y: coordinate,
  width: length,
  height: length,
  /** A node with a higher value is in front. */
  z: z.number().default(0),
  color: z.enum(COLORS).nullable().default(null),
})

const terminalNode = box.extend({
  kind: z.literal('terminal'),
  id: sessionId,
  /** True for a session that a script started. Its node goes when it finishes, unless the user has touched it. */
  transient: z.boolean().default(false),
})
const noteNode = box.extend({ kind: z.literal('note'), text: z.string().max(MAX_NOTE_LENGTH) })
const groupNode = box.extend({ kind: z.literal('group'), name: z.string().max(200) })

const reviewNode = box.extend({ kind: z.literal('review'), host: hostId, folder: z.string().max(4096) })
export const nodeSchema = z.discriminatedUnion('kind', [terminalNode, noteNode, groupNode, reviewNode])
export type LayoutNode = z.infer<typeof nodeSchema>
export type KindName = LayoutNode['kind']
export type NodeOfKind<Name extends KindName> = Extract<LayoutNode, { kind: Name }>

/** What an exported layout says of a node's session, which is enough to make another like it. */
export const exportedSession = z.object({
  name: sessionName.nullable(),
  cwd: z.string(),
  command: z.array(z.string()).min(1).nullable(),
  size: terminalSize,
})

type StoredNode = Record<string, unknown>

/** What both the service and the renderer know about a kind of node. The renderer's `NodeKind` adds how it looks. */
export interface NodeFormat<Node = LayoutNode> {
  /** The node in an exported layout. It has no id, and holds `exportedSession` if it shows a session. With `null` it stays behind. */
  exported: z.ZodObject | null
  /** Other nodes lie on it, and move with it. */
  isContainer?: true
  /** It shows the session that has the same id. */
  showsSession?: true
  /** It leaves by itself when its session ends. */
  isTransient?(node: Node): boolean
  /** The user's own text in the node, which counts towards the size of the workspace's file. */
  textOf?(node: Node): string
  /** The worktree that it shows. It leaves with that worktree's task. */
  worktreeOf?(node: Node): Folder
  /** Under each version that changed this kind, the function that converts a node of the version before. */
  migrations?: Record<number, (stored: StoredNode) => StoredNode>
}

const FORMATS: { [Name in KindName]: NodeFormat<NodeOfKind<Name>> } = {
  terminal: {
    exported: terminalNode.omit({ id: true, transient: true }).extend(exportedSession.shape),
    showsSession: true,
    isTransient: ({ transient }) => transient,
  },
  note: { exported: noteNode.omit({ id: true }), textOf: ({ text }) => text },
  group: { exported: groupNode.omit({ id: true }), isContainer: true, textOf: ({ name }) => name },
  // A file from someone else must not choose a host to connect to, or a folder for git to run in.
  review: { exported: null, worktreeOf: ({ host, folder }) => ({ host, folder }) },
}

/** A node in an exported layout. Its kind's format has checked the other fields. */
export type ExportedNode = { kind: KindName }
export const exportedNodeSchema = z.discriminatedUnion(
  'kind',
  Object.values(FORMATS).flatMap(({ exported }) => exported ?? []) as [z.ZodObject],
) as z.ZodType as z.ZodType<ExportedNode>

const formatOf = ({ kind }: { kind: KindName }): NodeFormat => FORMATS[kind]

export const isContainer = (node: LayoutNode): boolean => formatOf(node).isContainer === true
export const textOf = (node: LayoutNode): string => formatOf(node).textOf?.(node) ?? ''
export const isExported = (node: LayoutNode): boolean => formatOf(node).exported !== null
export const worktreeOf = (node: LayoutNode): Folder | undefined => formatOf(node).worktreeOf?.(node)
export const isTransient = (node: LayoutNode): boolean => formatOf(node).isTransient?.(node) ?? false
export const showsSession = (node: { kind: KindName }): boolean => formatOf(node).showsSession === true

/** Throws if these nodes are more than one workspace may hold. */
export const requireNodesFit = (nodes: LayoutNode[]): void => requireTextsFit(nodes.map(textOf))

/** The sessions that these nodes show. */
export const sessionsAmong = (nodes: LayoutNode[]): SessionId[] =>
  nodes.filter(showsSession).map(({ id }) => id)

/** The node that shows a session. */
export const nodeForSession = (
  id: SessionId,
  rect: Pick<LayoutNode, 'x' | 'y' | 'width' | 'height'>,
  transient: boolean,
): LayoutNode => ({
  ...rect,
  kind: 'terminal',
  id,
  z: 0,
  color: null,
  transient,
})

/** The group that shows a task. */
export const frameForTask = (
  { id, name }: { id: string; name: string },
  rect: Pick<LayoutNode, 'x' | 'y' | 'width' | 'height'>,
): LayoutNode => ({ ...rect, kind: 'group', id, name, z: 0, color: null })

export const NEW_REVIEW_SIZE = { width: 860, height: 553 }

const storedLayout = z.looseObject({ version: z.int().min(0), nodes: z.array(z.unknown()) })
const storedNode = z.looseObject({ kind: z.string() })

/** Brings the nodes of a parsed file up to date. What it does not know is left as it is, for the schema to name. */
export function migrateLayout(
  stored: unknown,
  formats: Record<string, Pick<NodeFormat, 'migrations'>> = FORMATS,
  currentVersion = LAYOUT_VERSION,
): unknown {
  const layout = storedLayout.safeParse(stored).data
  if (!layout || layout.version >= currentVersion) return stored
  const nodes = layout.nodes.map((raw) => {
    const known = storedNode.safeParse(raw).data
    if (!known) return raw
    let node: StoredNode = known
    for (let version = layout.version + 1; version <= currentVersion; version++)
      node = formats[known.kind]?.migrations?.[version]?.(node) ?? node
    return node
  })
  return { ...layout, version: currentVersion, nodes }
}
