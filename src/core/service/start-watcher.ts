import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { resolve } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import pTimeout from 'p-timeout'
import { version } from '../../../package.json'
import { asDaemon } from '../hosts/local-process'
import type { Installation } from '../installation'
import { appPid, GIVE_UP_MS, takeLock, watcherPid } from './lock'
import { PROTOCOL, ServiceClient, type Status, STATUS_MS } from './socket'

/** The shell exits at once, so the watcher is no descendant of the terminal that its starter runs in. */
const DETACH = '"$@" &'
/** A watcher that found the lock taken has left, so another is started after this long. */
const START_AGAIN_MS = 3000
/** An app that has had no service for this long is one of the first release. */
const APP_START_MS = 10_000
const RETRY_MS = 25

/** What `tundra serve` passes to `runWatcher`, which it loads from the service's own bundle. */
export interface WatcherOptions {
  /** The command line of this release's CLI. */
  cli: string[]
  appDir: string
  role: 'serve' | 'watcher'
  /** The pid of the quitting app that started this watcher. Without it, a command did. */
  after?: number
  /** The port for browsers, in place of the setting. */
  port?: number
  /** Told of each change between serving and waiting for the app. */
  report: (state: 'serving' | 'waiting', url: string | null) => void
}

/**
 * Starts the watcher, in no terminal and with nothing of Chromium's. It exits if another service has the lock,
 * unless that is `quittingApp`, which it waits for.
 */
export async function startWatcher(
  { cli, local, dataDir }: Installation,
  quittingApp?: number,
): Promise<void> {
  const options = quittingApp === undefined ? [] : ['--after', String(quittingApp)]
  const command = [...cli, 'serve', '--watcher', ...options]
  const [program = '', ...args] = asDaemon(['/bin/sh', '-c', DETACH, 'tundra', ...command])
  // These leave out TUNDRA_SESSION, with which it would be ended along with that terminal.
  const env = { ...(await local.environment()) }
  // It keeps no folder busy, so a path that starts from ours would lead nowhere.
  if (env.TUNDRA_HOME) env.TUNDRA_HOME = dataDir
  if (env.TUNDRA_SSH_CONFIG) env.TUNDRA_SSH_CONFIG = resolve(env.TUNDRA_SSH_CONFIG)
  const [code] = await once(spawn(program, args, { env, cwd: '/', detached: true, stdio: 'ignore' }), 'exit')
  if (code !== 0) throw new Error(`The watcher could not be started: its shell ended with ${String(code)}`)
}

/** A client and the service's status; `null` if none answers, as in the middle of a handover. */
async function greet({ dataDir }: Installation): Promise<[ServiceClient, Status] | null> {
  const client = await ServiceClient.connect(dataDir).catch(() => null)
  const status =
    client && (await pTimeout(client.call('status'), { milliseconds: STATUS_MS }).catch(() => null))
  if (status) return [client, status]
  client?.close()
  return null
}

/** Whether the service has just read the sessions. False if it left meanwhile. */
async function isReady(client: ServiceClient, { role, pid, protocol }: Status): Promise<boolean> {
  if (protocol !== PROTOCOL) {
    const holder = role === 'app' ? 'The Tundra app' : '`tundra serve`'
    throw new Error(`${holder} (pid ${pid}) is of another release than this command. Start it again.`)
  }
  const readiness = await client.call('app.connect').catch(() => null)
  if (readiness && !readiness.ok) throw new Error(readiness.problem)
  return readiness !== null
}

/**
 * Connects to the service, and starts the watcher if none runs or the one that runs is of another release. By the
 * time this resolves, the service has read every local record. Close the client, which keeps the watcher there.
 */
export async function ensureService(installation: Installation): Promise<ServiceClient> {
  let startedWatcherAt = -Infinity
  for (const startedAt = performance.now(); ; await setTimeout(RETRY_MS)) {
    const waited = performance.now() - startedAt
    if (waited > GIVE_UP_MS)
      throw new Error(`Tundra's service did not start. The reason may be in ${installation.dataDir}/app.log`)
    const [client, status] = (await greet(installation)) ?? []
    if (client && status) {
      const isOutdated =
        status.role === 'watcher' && (status.protocol !== PROTOCOL || status.version !== version)
      let isUsable = false
      try {
        isUsable = !isOutdated && (await isReady(client, status))
      } finally {
        if (!isUsable) client.close()
      }
      if (isUsable) return client
      const taken = isOutdated && (await takeLock(installation, 'serve'))
      if (typeof taken === 'function') taken()
    } else if (await appPid(installation)) {
      if (waited > APP_START_MS)
        throw new Error(
          'The Tundra app does not answer. If it is of an earlier release, quit it and open it again.',
        )
    } else if (performance.now() - startedWatcherAt > START_AGAIN_MS) {
      const stopped = await watcherPid(installation)
      await (stopped ? installation.local.signal([stopped], 'SIGCONT') : startWatcher(installation))
      startedWatcherAt = performance.now()
    }
  }
}

/** Runs `work` with a connection to the service, which is started if need be. */
export async function withService<T>(
  installation: Installation,
  work: (service: ServiceClient) => T | Promise<T>,
): Promise<T> {
  const client = await ensureService(installation)
  try {
    return await work(client)
  } finally {
    client.close()
  }
}
