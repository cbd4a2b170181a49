import type { Installation } from '../core/installation'
import { tidySessions } from '../core/sessions/tidy'
import { messageOf } from '../shared/errors'
import type { HostId } from '../shared/session'

/** The session was started and reported, so a failure here is only a warning. */
export async function tidyAfterStart(installation: Installation, host: HostId): Promise<void> {
  await tidySessions(installation, host).catch((error) =>
    console.error(`tundra: finished sessions could not be tidied: ${messageOf(error)}`),
  )
}
