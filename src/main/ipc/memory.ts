import { endUserTmuxSession } from '../../core/memory/user-tmux'
import { endOrphan } from '../../core/sessions/end'
import { listSessions } from '../../core/sessions/session'
import type { Handlers } from '../../shared/bridge'
import type { PolicyRequests } from '../policies/requests'
import { endNow } from '../remote/close-session'
import type { Services } from '../services'

export function memoryHandlers(services: Services, policies: PolicyRequests): Handlers['sessionMemory'] {
  const { installation, monitor, memory, input } = services
  return {
    measure: ({ host }) => memory.measure(host),
    sizes: async () => Object.fromEntries(await memory.measureSessions()),
    async kill(id, host) {
      if (!monitor.get(id)) await monitor.refresh(host)
      if (monitor.get(id)) {
        await input.holdingKeys(id, () => endNow(services, id))
        return
      }
      const { orphans } = await listSessions(installation, host)
      if (!(await endOrphan(id, orphans))) throw new Error(`No session has the id ${id}`)
    },
    killUserTmux: (name, host) => endUserTmuxSession(installation, host, name),
    outlooks: (ids) => policies.outlooks(ids),
    ledger: () => services.ledger.entries,
    planFreeing: () => policies.planFreeing(),
    free: async (ids) =>
      (await policies.freeNow(ids)).reduce((sum, { freedBytes }) => sum + (freedBytes ?? 0), 0),
  }
}
