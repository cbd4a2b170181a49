// The service with no window. This is the entry of a bundle of its own, in one file, so that nothing is left to
// load when an upgrade replaces the app's folder.
import { type FSWatcher, watch } from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'
import pTimeout from 'p-timeout'
import { logUncaught } from '../../core/diagnostics/log'
import { type Installation, openInstallation } from '../../core/installation'
import type { Log } from '../../core/diagnostics/log'
import { poll } from '../../core/scheduling/poll'
import {
  appPid,
  electronDir,
  holderPid,
  LAST_STEPS_MS,
  type Release,
  takeLock,
  tryLock,
} from '../../core/service/lock'
import type { WatcherOptions } from '../../core/service/start-watcher'
import { Sessions } from '../../core/sessions/sessions'
import { LOCAL_HOST } from '../../shared/session'
import { AWAKE_SESSIONS } from '../duties/duties'
import type { Service } from '../service'
import { holdService } from './hold-service'
import { notifyWithoutWindow } from './notifications'
// Loaded now for the same reason, also by a `tundra serve` that has to wait.
import 'node-pty'

/** An attach can fail for a passing reason. Nobody is there to start the watcher again, so it tries for longer. */
const START_TRIES = { serve: 3, watcher: 120 }
/** The time between those tries, and between `tundra serve`'s looks at whether the app has quit. */
const WAIT_MS = 500
/** The command that started the watcher has this long to connect. */
const FIRST_CLIENT_MS = 5000

type Ending = 'handed over' | 'stopped'

/** Calls `leave` once the watcher has nothing to look after, or is no longer allowed to. */
function leaveWhenDone(
  { duties, clients, settings, sessions }: Service,
  options: WatcherOptions,
  log: Log,
  leave: () => void,
): void {
  const isAskedFor = options.after === undefined
  let awaitsClient = isAskedFor
  function check(): void {
    if (awaitsClient || clients.all().length > 0) return
    // The setting is about quitting. What a command asked for is looked after all the same.
    const counts = (duty: string): boolean =>
      settings.value.keepWatchingAfterQuit || (isAskedFor && duty !== AWAKE_SESSIONS)
    if (!duties.needed().some(counts)) leave()
  }
  function stopAwaiting(): void {
    awaitsClient = false
    // The client may have stored something new to look after.
    sessions.monitor.current(LOCAL_HOST).then(check, log.warn)
  }
  if (isAskedFor) setTimeout(stopAwaiting, FIRST_CLIENT_MS)
  clients.on('closed', stopAwaiting)
  sessions.monitor.on('refreshed', check)
  settings.on('changed', check)
  check()
}

/** Calls `launched` when an app starts. `null` where the disk has no room for Electron's folder, nor so for an app. */
async function watchForApp(
  { dataDir, local, log }: Installation,
  launched: () => void,
): Promise<FSWatcher | null> {
  try {
    await local.makeFolder(electronDir(dataDir))
    return watch(electronDir(dataDir), (_change, name) => name === 'SingletonLock' && launched())
  } catch (error) {
    log.warn(error)
    return null
  }
}

/** Runs the service until it is wanted elsewhere, is told to stop or, for the watcher, has nothing to do. */
async function serveOnce(
  installation: Installation,
  release: Release,
  options: WatcherOptions,
  stopped: AbortSignal,
): Promise<Ending> {
  const { role, port, report } = options
  let end!: (ending: Ending) => void
  const ended = new Promise<Ending>((resolve) => (end = resolve))
  const stop = (): void => end('stopped')
  // An app of the first release asks for nothing, and would fight us for the one control client.
  const launches = await watchForApp(installation, () => {
    appPid(installation).then((pid) => pid && end('handed over'), installation.log.warn)
  })
  if (stopped.aborted || (await appPid(installation))) {
    launches?.close()
    release()
    return stopped.aborted ? 'stopped' : 'handed over'
  }
  stopped.addEventListener('abort', stop)
  const held = holdService(installation, {
    role,
    release,
    port,
    onAsked(by) {
      if (by === 'stop') stop()
      else if (by !== role) end('handed over')
    },
  })
  notifyWithoutWindow(installation, held.service)
  void ended.then((ending) => (held.service.duties.hasSuccessor = ending === 'handed over'))
  try {
    for (let tries = 1; ; tries++) {
      const readiness = await held.service.start()
      if (readiness.ok) break
      if (tries === START_TRIES[role]) throw new Error(readiness.problem)
      const ending = await Promise.race([ended, delay(WAIT_MS)])
      if (ending) return ending
    }
    const { url, problem } = held.service.browsers
    if (port !== undefined && problem) throw new Error(problem)
    report('serving', url)
    if (role === 'watcher') leaveWhenDone(held.service, options, installation.log, stop)
    return await ended
  } finally {
    launches?.close()
    stopped.removeEventListener('abort', stop)
    await pTimeout(held.letGo(), {
      milliseconds: LAST_STEPS_MS,
      message: 'The last writes before handing over did not finish',
    })
  }
}

async function watchInBackground(
  installation: Installation,
  options: WatcherOptions,
  stopped: AbortSignal,
): Promise<void> {
  const { after } = options
  // Any other holder has taken over from the app, or is `tundra kill --all`. Either way no watcher is wanted.
  const outcome = await poll(async () => {
    const isAppsTurn = after !== undefined && [after, null].includes(await holderPid(installation))
    const release = await tryLock(installation)
    return release ?? (isAppsTurn && !stopped.aborted ? null : 'taken')
  }, LAST_STEPS_MS)
  if (typeof outcome !== 'function') return
  // Attaching would start again a tmux server that `tundra kill --all` has just ended.
  const mayBeOver = after !== undefined && installation.settings().browserAccessPort === null
  if (mayBeOver && (await new Sessions(installation).records()).every(({ ended }) => ended)) return outcome()
  await serveOnce(installation, outcome, options, stopped)
}

async function serveInForeground(
  installation: Installation,
  options: WatcherOptions,
  stopped: AbortSignal,
): Promise<void> {
  // This copies the bundled tmux out of the app's folder.
  await installation.server(LOCAL_HOST)
  for (let isWaiting = false; !stopped.aborted; await delay(WAIT_MS)) {
    const taken = (await appPid(installation)) ? null : await takeLock(installation, 'serve')
    if (typeof taken === 'function') {
      if ((await serveOnce(installation, taken, options, stopped)) === 'stopped') return
      isWaiting = false
    } else if (taken?.role === 'serve') {
      throw new Error(`tundra serve is already running for ${installation.dataDir}, with pid ${taken.pid}`)
    }
    if (!isWaiting) options.report('waiting', null)
    isWaiting = true
  }
}

/** Resolves once this process has no more part in the service. */
export async function runWatcher(options: WatcherOptions): Promise<void> {
  const { cli, appDir, role } = options
  const installation = openInstallation(cli, process.env, { connectsOnDemand: false, appDir })
  logUncaught(installation.log)
  const stopping = new AbortController()
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopping.abort())
  // The service's own timers keep no process alive.
  const alive = setInterval(() => {}, 2 ** 30)
  try {
    await (role === 'serve' ? serveInForeground : watchInBackground)(installation, options, stopping.signal)
  } catch (error) {
    installation.log.warn('The watcher stopped:', error)
    throw error
  } finally {
    clearInterval(alive)
    await installation.closePtys()
  }
}
