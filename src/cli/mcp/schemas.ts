import { z } from 'zod'
import type { WaitLimit } from '../../core/sessions/wait'

/** Clients commonly give up on a call after 60 s. */
const LONGEST_WAIT_MS = 50_000

/**
 * A tool's input or output. The SDK would declare it as draft-07, which clients that know only 2020-12 refuse.
 * With no dialect named, each client reads it as its own, and these schemas mean the same in both.
 */
export const fields = <Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape> =>
  z.object(shape).meta({ $schema: undefined })

export const target = z
  .union([z.int(), z.string().min(1)], { error: 'give the pid, id or name of a session' })
  .describe("The process's pid, or its session's id or name")

export const duration = (purpose: string): z.ZodNumber =>
  z.number().min(0).describe(`${purpose}, in ms. Waits are capped at ${LONGEST_WAIT_MS}.`)

export const timeout = (defaultMs: number, purpose: string): z.ZodDefault<z.ZodNumber> =>
  duration(purpose).default(defaultMs)

export const waitLimit = (ms: number, signal: AbortSignal): WaitLimit => ({
  timeoutMs: Math.min(ms, LONGEST_WAIT_MS),
  signal,
})

export const verboseTiming = z.boolean().default(false).describe('Add how long the call took')

export const sessionFields = {
  id: z.string(),
  name: z.string(),
  title: z.string().nullable(),
  pid: z.number().nullable(),
  command: z.string(),
  cwd: z.string(),
  host: z.string(),
  state: z.string(),
  waitingForInput: z.boolean(),
  exitCode: z.number().nullable(),
  startedAt: z.string(),
  runtimeMs: z.number(),
  agent: z.object({ kind: z.string(), status: z.string(), conversationId: z.string().nullable() }).nullable(),
  paused: z.boolean(),
  pauseReason: z.string().nullable(),
  memoryLimitMiB: z.number().nullable(),
  onDemand: z.looseObject({}).optional(),
}

export const reportFields = {
  ...sessionFields,
  lines: z.array(z.string()),
  firstLine: z.number(),
  totalLines: z.number(),
  remainingLines: z.number(),
  evictedLines: z.number(),
  evictedBytes: z.number(),
  snapshot: z.string().describe('Pass it as `since` to get only what came after this reply'),
  truncated: z.boolean(),
}
