import { readShellStatuses } from '../../core/activity/shell-state'
import { installedAgents } from '../../core/agents/installed'
import { dismissAgent } from '../../core/agents/resume'
import { poll } from '../../core/poll'
import { sendInput } from '../../core/sessions/input'
import { withSession } from '../../core/sessions/session'
import type { Handlers } from '../../shared/bridge'
import { readLiveWorkOf } from '../policies/facts'
import type { PolicyRequests } from '../policies/requests'
import type { Services } from '../services'

const FIRST_PROMPT_MS = 5000

export function agentHandlers(
  { installation, monitor, input }: Services,
  policies: PolicyRequests,
): Handlers['agents'] {
  return {
    installed: (host) => installedAgents(installation, host),
    start: (id, program) =>
      input.holdingKeys(id, async () => {
        await poll(async () => (await readShellStatuses([monitor.require(id)]))[0]?.atPrompt, FIRST_PROMPT_MS)
        await sendInput(installation, id, `${program}\r`)
      }),
    async wouldLose(ids) {
      const sessions = ids.flatMap((id) => monitor.get(id) ?? [])
      // A pin would hide the work behind it.
      const found = await readLiveWorkOf(sessions, { pinned: false })
      return [...found].flatMap(([id, work]) =>
        work && !work.canHibernate ? { id, description: work.description } : [],
      )
    },
    hibernate: (id) => policies.force(id, 'hibernate'),
    async useShell(id) {
      await input.holdingKeys(id, () => withSession(installation, id, dismissAgent))
      await input.wake(id)
    },
  }
}
