import type { Sessions } from '../../core/sessions/sessions'
import type { Handlers } from '../../shared/bridge'
import type { Client } from '../clients/client'
import type { MemoryMonitor } from '../policies/memory-monitor'
import type { PolicyRequests } from '../policies/requests'
import type { InputRouter } from '../pty-manager/input-router'
import { warnOfSurvivors } from './sessions'

interface Parts {
  sessions: Sessions
  input: InputRouter
  memory: MemoryMonitor
  requests: PolicyRequests
}

export function memoryHandlers(
  { sessions, input, memory, requests }: Parts,
  client: Client,
): Handlers['sessionMemory'] {
  return {
    measure: ({ host }) => memory.measure(host),
    sizes: async () => Object.fromEntries(await memory.measureSessions()),
    history: () => memory.charts(),
    async kill(id, host) {
      if (sessions.record(id))
        warnOfSurvivors(client, await input.holdingKeys(id, () => sessions.endForMemory(id)))
      else await sessions.endOrphan(host, id)
    },
    endProcess: async (id, pid) => warnOfSurvivors(client, await sessions.endProcessOf(id, pid)),
    killUserTmux: (name, host) => sessions.endUserTmuxSession(host, name),
    outlooks: (ids) => requests.outlooks(ids),
    ledger: () => sessions.ledger.entries(),
    planFreeing: () => requests.planFreeing(),
    free: async (ids) =>
      (await requests.freeNow(ids)).reduce((sum, { freedBytes }) => sum + (freedBytes ?? 0), 0),
  }
}
