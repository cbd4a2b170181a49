import { readTail, withLog } from '../output/log'
import type { Session } from '../sessions/session'
import { type EventState, foldEvents, NO_EVENTS } from './events'
import { agentFile, type RunRecord } from './run-record'

const MOST_REMEMBERED = 2000
const OUTPUT_TAIL_BYTES = 64 * 1024

const folded = new Map<string, { launcherPid: number; bytes: number; state: EventState }>()

/** What each run's events add up to. Only lines that are new since the last call are read. All on one host. */
export async function readEvents(runs: { session: Session; run: RunRecord }[]): Promise<EventState[]> {
  const host = runs[0]?.session.server.host
  if (!host) return []
  if (folded.size > MOST_REMEMBERED) folded.clear()
  const paths = runs.map(({ session }) => agentFile(session, 'events-v1'))
  const files = await host.stat(paths)
  const states = runs.map(async ({ session, run: { launcherPid } }, at) => {
    const [known, size] = [folded.get(session.id), files[at]?.size ?? 0]
    const { bytes, state } =
      known?.launcherPid === launcherPid && known.bytes <= size ? known : { bytes: 0, state: NO_EVENTS }
    const added = size > bytes ? await host.readBytes(paths[at]!, bytes, size - bytes) : null
    if (!added) return state
    const whole = added.subarray(0, added.lastIndexOf('\n') + 1)
    const next = foldEvents(whole.toString(), state)
    folded.set(session.id, { launcherPid, bytes: bytes + whole.length, state: next })
    return next
  })
  return Promise.all(states)
}

const changes = new Map<string, { signs: unknown[]; at: number }>()

/** When this process saw one of the signs change. What came before its first look is dated by the last output. */
export function lastChange({ id, pane }: Session, signs: unknown[]): number {
  const last = changes.get(id)
  if (last?.signs.every((sign, at) => sign === signs[at])) return last.at
  if (changes.size > MOST_REMEMBERED) changes.clear()
  const at = last || !pane ? Date.now() : pane.lastOutputAt
  changes.set(id, { signs, at })
  return at
}

/** launch.sh clears the title before each run. */
const RUN_START = '\x1b]2;\x07'

/** The end of what the current run has printed. */
export async function readRunOutput(session: Session): Promise<string> {
  const tail = await withLog(session, (log) => readTail(log, OUTPUT_TAIL_BYTES))
  return tail.subarray(Math.max(0, tail.lastIndexOf(RUN_START))).toString()
}
