import { isDeepStrictEqual } from 'node:util'
import type { Host } from '../hosts/host'
import { readListeningPorts } from '../processes/listening-ports'
import { decideActivity, type WaitingFacts } from './decide-waiting'
import { cacheBySituation, type Query } from './situation-cache'
import { readTerminalModes, TERMINAL_MODES } from './terminal-mode'

type GroupQuery = Query & { pids: number[] }

const readModes = cacheBySituation((host, queries: Query[]) =>
  readTerminalModes(
    host,
    queries.map(({ tty }) => tty),
  ),
)

const readServing = cacheBySituation(async (host, queries: GroupQuery[]) => {
  const ports = await readListeningPorts(
    host,
    queries.flatMap(({ pids }) => pids),
  )
  return queries.map(({ pids }) => pids.some((pid) => ports.has(pid)))
})

/** Asks about the terminals whose activity one of these changes would alter. */
function queriesFor(all: WaitingFacts[], changes: Partial<WaitingFacts>[]): GroupQuery[] {
  const matters = (facts: WaitingFacts): boolean =>
    changes.some(
      (change) => !isDeepStrictEqual(decideActivity(facts), decideActivity({ ...facts, ...change })),
    )
  return all.filter(matters).map((facts) => {
    const { tty, pids } = facts.foreground
    return { tty, pids, situation: JSON.stringify(facts) }
  })
}

/** Fills in the terminal's mode and whether a port is listened on, each only where it decides something. */
export async function addCostlyFacts(host: Host, all: WaitingFacts[]): Promise<WaitingFacts[]> {
  const anyMode = TERMINAL_MODES.map((mode) => ({ mode }))
  const modes = await readModes(host, queriesFor(all, anyMode))
  const withModes = all.map((facts) => ({ ...facts, mode: modes.get(facts.foreground.tty) ?? facts.mode }))
  const serving = await readServing(host, queriesFor(withModes, [{ listensOnPort: true }]))
  return withModes.map((facts) => ({ ...facts, listensOnPort: serving.get(facts.foreground.tty) ?? false }))
}
