import { z } from 'zod'
import { MAX_NODES } from './limits'
import { nodeSchema } from './node-formats'
import { hostId } from './session'

export const MIN_ZOOM = 0.05
export const MAX_ZOOM = 2

export const workspaceId = z.string().regex(/^[a-z0-9-]{1,40}$/)

/** `x` and `y` are where the world's origin is in the window. */
export const cameraSchema = z.object({
  x: z.number(),
  y: z.number(),
  zoom: z.number().min(MIN_ZOOM).max(MAX_ZOOM),
})
export type Camera = z.infer<typeof cameraSchema>

export const workspaceSchema = z.object({
  id: workspaceId,
  name: z.string().max(200),
  createdAt: z.number(),
  defaultHost: hostId.nullable().default(null),
  /** Overrides of the global settings, checked where they are used. */
  settings: z.record(z.string(), z.unknown()).default({}),
  camera: cameraSchema.catch({ x: 0, y: 0, zoom: 1 }),
  /** Scripts' terminals can take a full workspace past its limit, and it must still be saved. */
  nodes: z.array(nodeSchema).max(MAX_NODES * 2),
})
export type Workspace = z.infer<typeof workspaceSchema>
