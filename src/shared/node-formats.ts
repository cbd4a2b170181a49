import { z } from 'zod'
import type { Rect } from './geometry'
import { MAX_NOTE_LENGTH } from './limits'
import { type SessionId, sessionId } from './session'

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

export const terminalNode = box.extend({
  kind: z.literal('terminal'),
  id: sessionId,
  /** True for a session that a script started. Its node goes when it finishes, unless the user has touched it. */
  transient: z.boolean().default(false),
})
export const noteNode = box.extend({ kind: z.literal('note'), text: z.string().max(MAX_NOTE_LENGTH) })
export const groupNode = box.extend({ kind: z.literal('group'), name: z.string().max(200) })

export const nodeSchema = z.discriminatedUnion('kind', [terminalNode, noteNode, groupNode])
export type LayoutNode = z.infer<typeof nodeSchema>
export type KindName = LayoutNode['kind']
export type NodeOfKind<Name extends KindName> = Extract<LayoutNode, { kind: Name }>

type StoredNode = Record<string, unknown>

/** What both the service and the renderer know about a kind of node. The renderer's `NodeKind` adds how it looks. */
export interface NodeFormat<Node = LayoutNode> {
  /** Other nodes lie on it, and move with it. */
  isContainer?: true
  /** The session that the node shows. */
  sessionOf?(node: Node): SessionId
  /** The user's own text in the node, which counts towards the size of the workspace's file. */
  textOf?(node: Node): string
  /** Under each version that changed this kind, the function that converts a node of the version before. */
  migrations?: Record<number, (stored: StoredNode) => StoredNode>
}

const FORMATS: { [Name in KindName]: NodeFormat<NodeOfKind<Name>> } = {
  terminal: { sessionOf: ({ id }) => id },
  note: { textOf: ({ text }) => text },
  group: { isContainer: true, textOf: ({ name }) => name },
}

const formatOf = ({ kind }: LayoutNode): NodeFormat => FORMATS[kind]

export const isContainer = (node: LayoutNode): boolean => formatOf(node).isContainer === true
export const textOf = (node: LayoutNode): string => formatOf(node).textOf?.(node) ?? ''
export const isTransient = (node: LayoutNode): boolean => 'transient' in node && node.transient

/** The sessions that these nodes show. */
export const sessionsAmong = (nodes: LayoutNode[]): SessionId[] =>
  nodes.flatMap((node) => formatOf(node).sessionOf?.(node) ?? [])

/** The node that shows a session. */
export const nodeForSession = (id: SessionId, rect: Rect, transient: boolean): LayoutNode => ({
  ...rect,
  kind: 'terminal',
  id,
  z: 0,
  color: null,
  transient,
})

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
