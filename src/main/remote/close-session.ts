import type { LiveWork } from '../../core/activity/live-work'
import { endLater, endSession } from '../../core/sessions/end'
import { isHostAway } from '../../core/tmux/control-client'
import type { SessionId } from '../../shared/session'
import type { Services } from '../services'

export const HOST_IS_AWAY: LiveWork = {
  kind: 'unmeasured',
  description: 'its host cannot be asked what is running',
}

/** Ends a session now, or if its host is away, when that is back. */
export async function endNowOrLater({ installation, notify }: Services, id: SessionId): Promise<void> {
  try {
    await endSession(installation, id)
  } catch (error) {
    if (!isHostAway(error)) throw error
    const { host } = await endLater(installation, id)
    notify({
      key: `closed on ${host}`,
      tone: 'warning',
      title: `${host} cannot be reached`,
      detail:
        'The terminal is closed. Its programs will be ended the next time Tundra connects to that host.',
    })
  }
}
