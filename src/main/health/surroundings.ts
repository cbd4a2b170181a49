import { accessSync, constants, statfsSync } from 'node:fs'
import type { Incident } from '../../core/diagnostics/incidents'
import type { Installation } from '../../core/installation'
import { coalesce } from '../../core/scheduling/queues'
import type { Timers } from '../../core/scheduling/timers'
import type { SessionMonitor } from '../../core/sessions/monitor'
import type { Notice } from '../../shared/notice'
import { LOCAL_HOST } from '../../shared/session'
import type { Notify } from '../clients/clients'
import type { Connections } from '../pty-manager/connections'

const LOOK_MS = 1000
/** With less room than this, the next burst of output is lost from its log. */
const FULL_BYTES = 2 ** 20
/** A change of the clock by less than this may be a time server's correction, and is not reported. */
const JUMP_MS = 30_000

/** What is wrong with the disk that holds the data dir, if anything. */
export function diskProblem(dataDir: string): Pick<Notice, 'title' | 'detail'> | null {
  const effect =
    'Terminals keep running, but their output may be missing from the log, and no new one can start.'
  try {
    accessSync(dataDir, constants.W_OK)
  } catch (error) {
    const isGone = (error as NodeJS.ErrnoException).code === 'ENOENT'
    return { title: `The data folder is ${isGone ? 'gone' : 'read-only'}`, detail: `${effect}\n${dataDir}` }
  }
  const { blocks, bavail, bsize } = statfsSync(dataDir)
  // Some file systems report no size at all.
  const isFull = blocks > 0 && bavail * bsize < FULL_BYTES
  return isFull ? { title: 'The disk is full', detail: `${effect}\n${dataDir}` } : null
}

/** Words for a change in how far the wall clock is from the steady one; `null` if it is small. */
function describeJump(ms: number): string | null {
  if (Math.abs(ms) < JUMP_MS) return null
  const seconds = Math.round(Math.abs(ms) / 1000)
  return ms > 0
    ? `The clock jumped forward by ${seconds} s, or the machine was suspended`
    : `The clock jumped back by ${seconds} s`
}

interface Parts {
  installation: Installation
  connections: Connections
  monitor: SessionMonitor
  timers: Timers
  notify: Notify
}

/**
 * Names the cause of whatever goes wrong around the service: in a notice if the user is affected, else in the
 * log. Gives the function that stops listening.
 */
export function watchSurroundings({ installation, connections, monitor, timers, notify }: Parts): () => void {
  const { log } = installation
  const clockOffset = (): number => Date.now() - performance.now()
  let last = { offset: clockOffset(), disk: '' }
  const look = coalesce(async () => {
    const [offset, disk] = [clockOffset(), diskProblem(installation.dataDir)]
    const jump = describeJump(offset - last.offset)
    if (jump) log.warn(jump)
    if (disk && disk.title !== last.disk) notify({ key: 'disk', tone: 'error', ...disk })
    if (!disk && last.disk) notify({ key: 'disk', tone: 'info', title: 'The disk can be written again' })
    last = { offset, disk: disk?.title ?? '' }
    // The control client outlives the socket, so nothing else in the service would miss it.
    for (const { server, isConnected } of connections.all())
      if (isConnected && !disk && server?.host.id === LOCAL_HOST && !(await server.rescue.hasSocket()))
        await server.rescue.restoreSocket()
  })
  timers.every(LOOK_MS, look)

  function report({ kind, title, detail }: Incident): void {
    log.warn(`${title}: ${detail}`)
    if (kind === 'file-damaged') monitor.tidy(LOCAL_HOST)
    // A deleted socket and a damaged script are repaired with nothing lost, so the user is not told.
    if (kind !== 'socket-deleted' && kind !== 'script-damaged')
      notify({ key: kind, tone: 'warning', title, detail })
  }
  installation.incidents.on('incident', report)
  return () => void installation.incidents.off('incident', report)
}
