import { adoptOrphan, createSession } from '../../core/sessions/create'
import { type SessionRecord, updateRecord } from '../../core/sessions/record'
import { listSessions } from '../../core/sessions/session'
import type { Handlers } from '../../shared/bridge'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import type { SessionView } from '../../shared/session-view'
import { readLiveWorkOf } from '../policies/facts'
import type { PolicyRequests } from '../policies/requests'
import { endNowOrLater, HOST_IS_AWAY } from '../remote/close-session'
import type { Services } from '../services'
import { commandInProgress, reopen, startAgain } from '../sessions/restart'
import { viewOf } from '../sessions/session-view'

export function sessionHandlers(services: Services, policies: PolicyRequests): Handlers['sessions'] {
  const { installation, monitor, input, viewers } = services

  async function freshView(host: HostId, id: SessionId): Promise<SessionView> {
    await monitor.refresh(host)
    return viewOf(monitor.require(id))
  }

  async function update(id: SessionId, change: Partial<SessionRecord>): Promise<void> {
    await monitor.refresh((await updateRecord(installation, id, change)).host)
  }

  return {
    list: () => monitor.all().map(viewOf),
    async create(request) {
      if (request.host && request.host !== LOCAL_HOST) await services.logins.connect(request.host)
      const { id, record } = await createSession(installation, request)
      monitor.tidy(record.host)
      monitor.refreshSoon(record.host)
      return freshView(record.host, id)
    },
    rename: (id, name) => update(id, { name }),
    pin: (id, pinned) => update(id, { pinned }),
    send: (id, text) => input.write(id, text),
    async liveWork(ids, { programsOnly }) {
      const sessions = ids.flatMap((id) => monitor.get(id) ?? [])
      const found = await readLiveWorkOf(sessions, {
        pinned: false,
        ...(programsOnly && { hasDraft: false }),
      })
      for (const { id, summary } of sessions) if (summary.state === 'unknown') found.set(id, HOST_IS_AWAY)
      return [...found].flatMap(([id, work]) =>
        work && !(programsOnly && work.kind === 'environment') ? { id, description: work.description } : [],
      )
    },
    sleep: (id) => policies.force(id, 'sleep'),
    wake: (id) => input.wake(id),
    async close(id) {
      viewers.forget(id)
      await input.holdingKeys(id, async () => {
        await endNowOrLater(services, id)
        await updateRecord(installation, id, { placed: false })
      })
    },
    reopen: (id) => input.holdingKeys(id, () => reopen(installation, id)),
    interruptedCommand: (id) => commandInProgress(monitor.require(id)),
    startAgain: (id, line) => input.holdingKeys(id, () => startAgain(installation, id, line)),
    async adopt(host, name) {
      const pane = (await listSessions(installation, host)).orphans.find(({ session }) => session === name)
      if (!pane) throw new Error(`No tmux session is named ${name}`)
      return freshView(host, await adoptOrphan(installation, pane))
    },
  }
}
