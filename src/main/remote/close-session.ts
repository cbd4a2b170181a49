import type { LiveWork } from '../../core/activity/live-work'
import { describeUnaccounted } from '../../core/processes/hidden'
import { endLater, endSession } from '../../core/sessions/end'
import { isHostAway } from '../../core/tmux/errors'
import { LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Services } from '../services'

export const HOST_IS_AWAY: LiveWork = {
  kind: 'unmeasured',
  description: 'its host cannot be asked what is running',
}

/** Ends a session, and tells the user if one of its processes may have outlived it. */
export async function endNow({ installation, notify }: Services, id: SessionId): Promise<void> {
  const detail = await describeUnaccounted(installation, await endSession(installation, id))
  if (detail) notify({ key: 'unaccounted', tone: 'warning', title: 'A program may still be running', detail })
}

/** Ends a session now, or if its host is away, when that is back. */
export async function endNowOrLater(services: Services, id: SessionId): Promise<void> {
  const { installation, notify } = services
  try {
    await endNow(services, id)
  } catch (error) {
    if (!isHostAway(error)) throw error
    const { host } = await endLater(installation, id)
    notify({
      key: `closed on ${host}`,
      tone: 'warning',
      title: host === LOCAL_HOST ? 'Its tmux server cannot be reached' : `${host} cannot be reached`,
      detail: 'The terminal is closed. Its programs will be ended the next time Tundra connects to it.',
    })
  }
}
