import pTimeout from 'p-timeout'
import { version } from '../../../package.json'
import type { Installation } from '../../core/installation'
import { coalesce } from '../../core/scheduling/queues'
import type { Release } from '../../core/service/lock'
import { PROTOCOL, type Role, type Status } from '../../core/service/socket'
import { startWatcher } from '../../core/service/start-watcher'
import { LOCAL_HOST } from '../../shared/session'
import { createService, type Service, type ServiceOptions } from '../service'
import { loadHandover, noticeOfMeanwhile, removeHandover, saveHandover } from './handover'
import { SocketServer } from './socket-server'

/** How long a handover waits for a last look at the sessions. */
const LAST_LOOK_MS = 1000
/** The keys of notices that the next service gives by itself, if they are still true. */
const FOUND_AGAIN = ['disk', 'settings', 'connection', 'browser access']

/** The service, run by the holder of the data dir's lock, with its socket. */
export interface HeldService {
  readonly service: Service
  /** Finishes what is under way, saves what the user has not seen, and frees the lock. */
  letGo(): Promise<void>
}

interface Options extends ServiceOptions {
  role: Role
  release: Release
  /** Another process has asked for the service, or for it to stop. */
  onAsked?: (by: 'app' | 'serve' | 'stop') => void
}

/** Creates the service from what the last one left, and listens on the socket. */
export function holdService(installation: Installation, options: Options): HeldService {
  const { role, release, onAsked } = options
  const { log } = installation
  const left = loadHandover(installation)
  const service = createService(installation, { ...options, carried: left?.carried })
  const { clients, attention, sessions, duties } = service
  const status: Status = { protocol: PROTOCOL, role, pid: process.pid, version }
  const asked = (by: 'app' | 'serve' | 'stop'): Status => {
    onAsked?.(by)
    return status
  }
  const server = new SocketServer(installation, service, {
    status: () => status,
    handOver: asked,
    stop: () => asked('stop'),
  })

  for (const notice of left?.notices ?? [])
    if (!FOUND_AGAIN.includes(notice.key ?? '')) clients.notify(notice)
  if (left) attention.restore(left.attention)
  let closedAt = left ? left.closedAt : role === 'app' ? null : Date.now()
  let lettingGo: Promise<void> | undefined

  const store = coalesce(async () => {
    // An open window shows all of this, and a copy would bring it back after a crash.
    if (closedAt === null) return removeHandover(installation)
    const { heldNotices: notices } = clients
    return saveHandover(installation, {
      closedAt,
      notices,
      attention: attention.kept,
      carried: duties.carried,
    })
  })
  const save = (): Promise<void> => store().catch(log.warn)
  // At every change, since the process may be killed.
  const saveIfUnseen = (): void => void (closedAt !== null && !lettingGo && save())
  attention.on('changed', saveIfUnseen)
  clients.on('held', saveIfUnseen)
  duties.on('takenUp', saveIfUnseen)
  clients.on('closed', () => {
    if (role !== 'app' && clients.withScreen().length === 0) closedAt ??= Date.now()
  })

  async function tellWhatHappened(since: number): Promise<void> {
    const notice = noticeOfMeanwhile(await sessions.ledger.entries(), since)
    if (notice) clients.notify(notice)
    await save()
  }
  clients.on('welcomed', () => {
    const since = closedAt
    closedAt = null
    if (since !== null) tellWhatHappened(since).catch(log.warn)
  })

  async function letGo(): Promise<void> {
    await server.drain()
    await service.dispose()
    closedAt ??= Date.now()
    await Promise.all([save(), server.close()])
    release()
  }
  return { service, letGo: () => (lettingGo ??= letGo()) }
}

/** The app's last step. It leaves the watcher behind if there is something to look after, and the user allows it. */
export async function handOverToWatcher(installation: Installation, held: HeldService): Promise<void> {
  const { duties, settings, sessions } = held.service
  const { log } = installation
  const startIfNeeded = async (): Promise<boolean> => {
    if (!settings.value.keepWatchingAfterQuit || duties.needed().length === 0) return false
    await startWatcher(installation, process.pid).catch(log.warn)
    return true
  }
  // A script may have started a session since the last poll.
  await pTimeout(sessions.monitor.current(LOCAL_HOST), { milliseconds: LAST_LOOK_MS }).catch(log.warn)
  // It loads while this service finishes, so that nothing goes unwatched for long.
  const isStarted = await startIfNeeded()
  duties.hasSuccessor = isStarted
  await held.letGo()
  // The last keys may have woken a session.
  if (!isStarted) await startIfNeeded()
}
