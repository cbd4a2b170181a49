import type { Session } from '../sessions/session'
import { type EventState, foldEvents, NO_EVENTS } from './events'
import { agentFile, type RunRecord } from './run-record'

const MOST_REMEMBERED = 2000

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
