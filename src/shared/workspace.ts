import { z } from 'zod'
import { MAX_NODES, MAX_NOTE_LENGTH } from './limits'
import { hostId, sessionId } from './session'

export const MIN_ZOOM = 0.05
export const MAX_ZOOM = 2

export const MAX_COORDINATE = 1e8

const coordinate = z.number().min(-MAX_COORDINATE).max(MAX_COORDINATE)
const length = z.number().min(1).max(1e6)
const name = z.string().max(200)
export const workspaceId = z.string().regex(/^[a-z0-9-]{1,40}$/)

export const COLORS = ['teal', 'violet', 'pink', 'sand', 'slate'] as const
export type Color = (typeof COLORS)[number]

/** `x` and `y` are where the world's origin is in the window. */
const cameraSchema = z.object({ x: z.number(), y: z.number(), zoom: z.number().min(MIN_ZOOM).max(MAX_ZOOM) })
export type Camera = z.infer<typeof cameraSchema>

const box = z.object({
  id: z.string().min(1).max(40),
  x: coordinate,
  y: coordinate,
  width: length,
  height: length,
  /** Higher is in front. */
  z: z.number().default(0),
  color: z.enum(COLORS).nullable().default(null),
})

export const terminalNode = box.extend({
  kind: z.literal('terminal'),
  id: sessionId,
  /** Shown for a session that a script started. It goes when that finishes, unless the user has touched it. */
  transient: z.boolean().default(false),
})
export const noteNode = box.extend({ kind: z.literal('note'), text: z.string().max(MAX_NOTE_LENGTH) })
/** A group's members are the nodes whose centre is inside it. */
export const groupNode = box.extend({ kind: z.literal('group'), name })
export const nodeSchema = z.discriminatedUnion('kind', [terminalNode, noteNode, groupNode])
export type LayoutNode = z.infer<typeof nodeSchema>

export const workspaceSchema = z.object({
  id: workspaceId,
  name,
  createdAt: z.number(),
  defaultHost: hostId.nullable().default(null),
  /** Overrides of the global settings, checked where they are used. */
  settings: z.record(z.string(), z.unknown()).default({}),
  camera: cameraSchema.catch({ x: 0, y: 0, zoom: 1 }),
  /** Scripts' terminals can take a full workspace past its limit, and it must still be saved. */
  nodes: z.array(nodeSchema).max(MAX_NODES * 2),
})
export type Workspace = z.infer<typeof workspaceSchema>
