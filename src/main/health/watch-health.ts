import { existsSync, rmSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { incidents } from '../../core/incidents'
import { LOCAL_HOST } from '../../shared/session'
import { logProblem } from '../app/log'
import type { Services } from '../services'
import { coalesce } from '../sessions/coalesce'
import { reportLostConnections } from './lost-connections'
import { describeJump, diskProblem } from './surroundings'

const LOOK_MS = 1000

function relayIncidents({ monitor, notify }: Services): void {
  incidents.on('incident', ({ kind, title, detail }) => {
    logProblem(`${title}: ${detail}`)
    if (kind === 'file-damaged') monitor.tidy(LOCAL_HOST)
    // These two are mended at no cost to the user.
    if (kind !== 'socket-deleted' && kind !== 'script-damaged')
      notify({ key: kind, tone: 'warning', title, detail })
  })
}

function reportCrashes({ installation, window, notify }: Services): void {
  window.webContents.on('render-process-gone', (_event, { reason }) => {
    const detail = `The cause: ${reason}. No terminal was affected.`
    const title = 'The window crashed, and was loaded again'
    // After the other listeners, one of which has notices held for the next page.
    setImmediate(() => notify({ key: 'renderer', tone: 'warning', title, detail }))
  })
  const mark = join(installation.dataDir, 'app-running')
  if (existsSync(mark)) logProblem('The last run of the app was killed or crashed')
  writeFile(mark, '').catch(logProblem)
  process.on('exit', () => rmSync(mark, { force: true }))
}

function watchSurroundings({ installation, connections, notify }: Services): void {
  const clockOffset = (): number => Date.now() - performance.now()
  let last = { offset: clockOffset(), disk: '' }
  const look = coalesce(async () => {
    const [offset, disk] = [clockOffset(), diskProblem(installation.dataDir)]
    const jump = describeJump(offset - last.offset)
    if (jump) logProblem(jump)
    if (disk && disk.title !== last.disk) notify({ key: 'disk', tone: 'error', ...disk })
    if (!disk && last.disk) notify({ key: 'disk', tone: 'info', title: 'The disk can be written again' })
    last = { offset, disk: disk?.title ?? '' }
    // The control client outlives the socket, so nothing else in the app would miss it.
    for (const { server, isConnected } of connections.all())
      if (isConnected && !disk && server?.host.id === LOCAL_HOST && !(await server.rescue.hasSocket()))
        await server.rescue.restoreSocket()
  })
  setInterval(() => void look().catch(logProblem), LOOK_MS).unref()
}

/** Names the cause of whatever goes wrong around the app: in a notice if the user is affected, else in the log. */
export function watchHealth(services: Services): void {
  relayIncidents(services)
  reportCrashes(services)
  reportLostConnections(services)
  watchSurroundings(services)
}
