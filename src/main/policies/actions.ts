import { hibernate } from '../../core/agents/hibernate'
import type { LiveSession } from '../../core/sessions/session'
import { putToSleep } from '../../core/sessions/sleep'
import { formatBytes } from '../../shared/memory'
import type { ReclaimAction } from '../../shared/reclamation'
import type { Services } from '../services'
import { commandInProgress } from '../sessions/restart'

type ProcessAction = (services: Services, session: LiveSession, size: number | null) => Promise<void>

async function sleep({ installation, viewers, presence }: Services, session: LiveSession): Promise<void> {
  // Detached, a viewer keeps its picture instead of showing the shell being hung up on.
  const isShown = presence.leftAt('live', session.id) === null
  if (isShown) viewers.detach(session.id)
  else if (viewers.stateOf(session.id)) viewers.release(session.id)
  try {
    await putToSleep(installation, session)
  } finally {
    if (isShown) viewers.view(session.id, true)
  }
}

/** Ending is sleeping without the guards: the screen is saved first, and the command is offered again. */
async function end(services: Services, session: LiveSession, size: number | null): Promise<void> {
  const { name } = services.monitor.require(session.id).summary
  const line = await commandInProgress(session)
  await sleep(services, session)
  services.notify({
    tone: 'warning',
    title: `Ended “${name}” to free ${size === null ? 'memory' : formatBytes(size)}`,
    detail:
      'Memory was about to run out, and this was the largest session out of sight. Its output is saved.',
    offer: { kind: 'start-again', session: session.id, line },
  })
}

/** The actions that end processes. Each runs under the session's lock. */
export const processActions: Partial<Record<ReclaimAction, ProcessAction>> = {
  hibernate: (_services, session) => hibernate(session),
  sleep,
  end,
}
