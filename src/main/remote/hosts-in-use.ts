import { hostsOf } from '../../core/sessions/every-host'
import type { SessionRecord } from '../../core/sessions/record'
import type { HostId } from '../../shared/session'

/** A host may be gone for good. After this long, a closed session waits for some other reason to connect. */
const PURSUE_CLOSED_MS = 24 * 3_600_000

/** The hosts to stay connected to: those with a session that is unfinished, on a canvas, or still to be ended. */
export function hostsInUse(records: SessionRecord[], now: number): HostId[] {
  return hostsOf(
    records.filter(
      ({ ended, placed, awaitsEnd }) => !ended || placed || (awaitsEnd && now - ended.at < PURSUE_CLOSED_MS),
    ),
  )
}
