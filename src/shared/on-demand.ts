import { z } from 'zod'

/** An address on which a server takes connections. */
export const listener = z.object({
  address: z.string(),
  port: z.int(),
  /** The IPv6 wildcard, on a socket that takes IPv4 connections too. */
  isDualStack: z.boolean(),
})
export type Listener = z.infer<typeof listener>

/** What a session's record holds once the user has let its server start on demand. */
export const onDemandMark = z.object({
  /** The command that the user was shown, without the values of any variables that it sets. */
  command: z.string(),
  folder: z.string(),
  /** What the terminal was named after while the server ran. */
  program: z.string(),
  /** Where the server listened when it was marked, or last stopped. */
  listeners: z.array(listener),
  /** A service that finds `stopping` knows that an earlier one died, and may have left processes stopped. */
  phase: z.enum(['awake', 'stopping', 'asleep']),
  /** Why it does not start on demand at the moment. */
  problem: z.string().nullable(),
})
export type OnDemandMark = z.infer<typeof onDemandMark>

/** What is run again, where, and on a connection to which ports. */
export interface ServerPlan {
  command: string
  folder: string
  ports: number[]
}

export interface OnDemandSummary extends ServerPlan {
  /** The server is stopped, and the next connection starts it. */
  wakesOnConnection: boolean
  problem: string | null
}

/** A large server that nobody is using, and that could start on demand. */
export interface OnDemandSuggestion {
  id: string
  ports: number[]
  memoryBytes: number
}

/** Stands in a stored command for the value of a variable. */
export const HIDDEN_VALUE = '…'

export const portsOf = (listeners: { port: number }[]): number[] =>
  [...new Set(listeners.map(({ port }) => port))].sort((a, b) => a - b)

export function summarizeMark({ command, folder, listeners, phase, problem }: OnDemandMark): OnDemandSummary {
  return {
    command,
    folder,
    ports: portsOf(listeners),
    wakesOnConnection: phase !== 'awake' && problem === null,
    problem,
  }
}

/** "port 3000", or "port 3000 or 9229". */
export const namePorts = (ports: number[]): string =>
  `port ${new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(ports.map(String))}`
