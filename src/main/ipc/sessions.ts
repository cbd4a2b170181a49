import type { LiveWork } from '../../core/sessions/live-work'
import { type Sessions, viewOf } from '../../core/sessions/sessions'
import type { Handlers } from '../../shared/bridge'
import { LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Client } from '../clients/client'
import type { Placement } from '../layout/placement'
import { OnDemand } from '../on-demand/on-demand'
import type { PolicyRequests } from '../policies/requests'
import type { InputRouter } from '../pty-manager/input-router'
import type { Viewers } from '../pty-manager/viewers'
import type { Logins } from '../remote/logins'

interface Parts {
  sessions: Sessions
  input: InputRouter
  viewers: Viewers
  logins: Logins
  requests: PolicyRequests
  onDemand: OnDemand
  placement: Placement
}

const HOST_IS_AWAY: LiveWork = { kind: 'unmeasured', description: 'its host cannot be asked what is running' }

export function warnOfSurvivors({ events }: Client, detail: string | null): void {
  if (detail)
    events.app.onNotice({
      key: 'unaccounted',
      tone: 'warning',
      title: 'A program may still be running',
      detail,
    })
}

function described(
  found: Map<SessionId, LiveWork | null>,
  counts: (work: LiveWork) => boolean,
): { id: SessionId; description: string }[] {
  return [...found].flatMap(([id, work]) =>
    work && counts(work) ? { id, description: work.description } : [],
  )
}

export function sessionHandlers(
  { sessions, input, viewers, logins, requests, placement, onDemand }: Parts,
  client: Client,
): Handlers['sessions'] {
  const { monitor } = sessions
  return {
    list: () => monitor.all().map(viewOf),
    async create({ inFolderOf, ...request }) {
      if (request.host && request.host !== LOCAL_HOST) await logins.connect(request.host, client)
      if (inFolderOf) request.cwd ??= await sessions.folderOf(inFolderOf)
      const { id } = await (request.placed
        ? placement.leaveTo(client, () => sessions.create(request))
        : sessions.create(request))
      return viewOf(monitor.require(id))
    },
    rename: (id, name) => sessions.update(id, { name }),
    pin: (id, pinned) => sessions.update(id, { pinned }),
    pause: (id) => input.holdingKeys(id, () => sessions.pause(id)),
    resume: (id) => sessions.resume(id),
    setLimit: (id, limit) => sessions.update(id, { memoryLimitMiB: limit ?? undefined }),
    send: (id, text) => input.write(id, text),
    async liveWork(ids, { programsOnly }) {
      const asked = monitor.some(ids)
      const found = await sessions.liveWork(asked, {
        pinned: false,
        ...(programsOnly && { hasDraft: false }),
      })
      for (const [id, description] of await onDemand.lossesOf(asked, programsOnly))
        found.set(id, description === null ? null : { kind: 'program', description })
      for (const { id, summary } of asked) if (summary.state === 'unknown') found.set(id, HOST_IS_AWAY)
      return described(found, ({ kind }) => !(programsOnly && kind === 'environment'))
    },
    sleep: (id) => requests.force(id, 'sleep'),
    wake: (id) => input.wake(id),
    async close(id) {
      const { host } = monitor.require(id).record
      viewers.forget(client, id)
      const { warning, isPutOff } = await placement.leaveAlone(id, () =>
        input.holdingKeys(id, () => sessions.close(id)),
      )
      warnOfSurvivors(client, warning)
      if (isPutOff)
        client.events.app.onNotice({
          key: `closed on ${host}`,
          tone: 'warning',
          title: host === LOCAL_HOST ? 'Its tmux server cannot be reached' : `${host} cannot be reached`,
          detail: 'The terminal is closed. Its programs will be ended the next time Tundra connects to it.',
        })
    },
    reopen: (id) => placement.leaveAlone(id, () => input.holdingKeys(id, () => sessions.reopen(id))),
    interruptedCommand: (id) => sessions.commandInProgress(monitor.require(id)),
    startAgain: (id, line) => input.holdingKeys(id, () => sessions.startAgain(id, line)),
    adopt: async (host, name) => viewOf(monitor.require(await sessions.adopt(host, name))),
  }
}

export function agentHandlers({
  sessions,
  input,
  requests,
}: Pick<Parts, 'sessions' | 'input' | 'requests'>): Handlers['agents'] {
  return {
    installed: (host) => sessions.installedAgents(host),
    start: (id, program) => input.holdingKeys(id, () => sessions.enterAtPrompt(id, program)),
    async wouldLose(ids) {
      // Only the most protected work is named, so for a pinned session the pin would be named and not its agent.
      const found = await sessions.liveWork(sessions.monitor.some(ids), { pinned: false })
      return described(found, ({ canHibernate }) => !canHibernate)
    },
    hibernate: (id) => requests.force(id, 'hibernate'),
    tell: (id, text) => input.holdingKeys(id, () => sessions.tell(id, text)),
    answer: (id, dialog, choice) => input.holdingKeys(id, () => sessions.answer(id, dialog, choice)),
    async useShell(id) {
      await input.holdingKeys(id, () => sessions.dismissAgent(id))
      await input.wake(id)
    },
  }
}
