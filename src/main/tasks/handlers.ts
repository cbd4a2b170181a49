import type { Timers } from '../../core/scheduling/timers'
import type { Sessions } from '../../core/sessions/sessions'
import type { Tasks } from '../../core/tasks/tasks'
import type { Handlers } from '../../shared/bridge'
import { messageOf } from '../../shared/errors'
import { type HostId, LOCAL_HOST, type SessionId } from '../../shared/session'
import type { Folder, TaskId } from '../../shared/tasks'
import type { Notify } from '../clients/clients'
import { outlinesOf } from './follow-tasks'

/** A server can be marked only once it listens. */
const MARKING = { everyMs: 1000, tries: 120 }

interface Parts {
  tasks: Tasks
  sessions: Sessions
  timers: Timers
  notify: Notify
  markOnDemand: (id: SessionId) => unknown
  /** Asks this client whatever a login needs. */
  logIn: (host: HostId) => Promise<void>
}

function markOnceListening(parts: Parts, id: SessionId, name: string, tries: number): void {
  parts.timers.after(MARKING.everyMs, async () => {
    if (parts.sessions.record(id)?.ended !== null) return
    try {
      await parts.markOnDemand(id)
    } catch (error) {
      if (tries > 1) return markOnceListening(parts, id, name, tries - 1)
      parts.notify({ tone: 'warning', title: `${name} does not start on demand`, detail: messageOf(error) })
    }
  })
}

async function openTerminals(parts: Parts, place: Folder): Promise<SessionId[]> {
  const { sessions, tasks } = parts
  const { terminals, isApproved, folder } = await tasks.project(place)
  if (!isApproved) throw new Error(`The commands in ${folder}/tundra.json have not been approved`)
  const open = (await sessions.records()).filter(
    ({ host, cwd, ended }) => host === place.host && cwd === folder && !ended,
  )
  const ids: SessionId[] = []
  for (const { name, command, onDemand } of terminals) {
    if (open.some((record) => record.name === name)) continue
    const { id } = await sessions.create({ host: place.host, cwd: folder, name, placed: true })
    await sessions.enterAtPrompt(id, command)
    if (onDemand) markOnceListening(parts, id, name, MARKING.tries)
    ids.push(id)
  }
  return ids
}

export function taskHandlers(parts: Parts): Handlers['tasks'] {
  const { tasks, sessions, logIn } = parts
  const reach = (id: TaskId): Promise<void> =>
    logIn(tasks.records().find((task) => task.id === id)?.host ?? LOCAL_HOST)
  return {
    list: () => outlinesOf(tasks.records(), sessions.monitor),
    describe: (id) => tasks.describe(id),
    repository: (place) => logIn(place.host).then(() => tasks.repository(place)),
    project: (place) => tasks.project(place),
    approve: (fingerprint) => tasks.approve(fingerprint),
    openTerminals: (place) => openTerminals(parts, place),
    create: (place, request) => logIn(place.host).then(() => tasks.create(place, request)),
    adopt: (place) => tasks.adopt(place),
    commit: (id, message) => reach(id).then(() => tasks.commit(id, message)),
    update: (id) => reach(id).then(() => tasks.update(id)),
    merge: (id, options) => reach(id).then(() => tasks.merge(id, options)),
    push: (id) => reach(id).then(() => tasks.push(id)),
    openPullRequest: (id) => reach(id).then(() => tasks.openPullRequest(id)),
    planRemoval: (id) => reach(id).then(() => tasks.planRemoval(id)),
    remove: (id, options) => tasks.remove(id, options).then(() => {}),
    restore: (id) => reach(id).then(() => tasks.restore(id)),
  }
}
